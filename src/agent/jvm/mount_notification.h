// From the first GetEnv for JVMTI on, HotSpot notifies JVMTI of every mount and unmount of a
// virtual thread. That slows them until the JVM ends, and cannot be undone while any of them runs.
// HotSpot: JvmtiExport::get_jvmti_interface, share/prims/jvmtiExport.cpp.
#pragma once

#include <jvmti.h>

#include "agent/core/client.h"
#include "hotspot/layout/vm_structs.h"

namespace jitsight::agent {

class MountNotification {
 public:
  MountNotification(JavaVM& java_vm, const hotspot::VmStructs& structs);

  // An environment that leaves the notification off, and so sees carriers and no virtual threads.
  // Where that is not available, it tells `client` the cost and takes an ordinary one. Null if the
  // JVM has no JVMTI.
  jvmtiEnv* create_environment(const Client& client);

  // For what is about to take an ordinary environment. Says nothing if that costs nothing more.
  void announce(const Client& client, const std::string& cause);

 private:
  bool is_costly() const;
  jvmtiEnv* create_directly() const;

  JavaVM& java_vm_;
  const hotspot::VmStructs& structs_;
  const bool has_virtual_threads_;
  Address create_function_, function_table_, flag_;
  bool is_announced_ = false;
};

}  // namespace jitsight::agent
