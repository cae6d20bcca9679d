// The agent's use of JVMTI and JNI. Any of these calls may wait for a safepoint to end, so none is
// made under a lock that sampling needs.
#pragma once

#include <jvmti.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "agent/jvm/mount_notification.h"
#include "agent/jvm/stub_names.h"
#include "agent/signal/guarded_memory.h"
#include "hotspot/layout/vm.h"
#include "hotspot/layout/vm_structs.h"

namespace jitsight::agent {

struct JavaThread {
  int tid = 0;
  Address address;  // Of HotSpot's JavaThread.
  std::string name;
  jthread object = nullptr;  // A global reference.
};

class Jvm {
 public:
  // Throws if the JVM is not HotSpot.
  Jvm(JavaVM& java_vm, const jvmtiEventCallbacks& callbacks, const Client& client);

  void set_events(std::initializer_list<jvmtiEvent> events, bool enabled) const;

  // Has the compilers describe every instruction from now on, unless the user chose otherwise.
  void ask_for_full_debug_records(bool before_any_compilation);
  bool all_code_has_full_records() const { return all_code_has_full_records_; }

  // The same whatever the user chose. The compilers also note from now on which methods they
  // inline, so that the JVM can find that code again.
  void insist_on_full_debug_records();
  bool knows_where_methods_are_inlined() const;
  void note_all_code_is_new() { all_code_has_full_records_ = all_code_is_new_ = true; }

  // Once the JVM has started. Throws if it is not understood.
  void initialize(JNIEnv& jni);
  const hotspot::Vm& vm() const { return *vm_; }
  const hotspot::VmStructs& structs() const { return structs_; }

  Address exported_symbol(const char* name) const;
  jvmtiEnv& jvmti() const { return *jvmti_; }
  MountNotification& mount_notification() { return mount_notification_; }
  StubNames& stub_names() { return stub_names_; }

  std::string system_property(JNIEnv& jni, const char* name) const;

  // With slashes, or "" if the java command has not found it. Empty under any other launcher.
  std::optional<std::string> main_class(JNIEnv& jni) const;
  // At the exit: whether the java command found no main class to run.
  bool launcher_has_failed(JNIEnv& jni) const { return main_class(jni) == ""; }

  std::optional<JavaThread> describe(JNIEnv& jni, jthread thread) const;
  bool serves_virtual_threads(JNIEnv& jni, const JavaThread& thread) const;
  std::vector<JavaThread> all_threads(JNIEnv& jni) const;
  std::optional<std::string> name_of(JNIEnv& jni, jthread thread) const;

  // Makes the calling thread a daemon in the system's group, where the application does not count
  // it.
  JNIEnv* attach_own_thread(const char* name) const;
  void detach_own_thread() const { java_vm_.DetachCurrentThread(); }

 private:
  bool ask_for_lists_of_inlined_methods();

  JavaVM& java_vm_;
  void* const libjvm_;
  // Only for libjvm's own tables, which cannot fault. The guard may not be installed.
  const sampling::GuardedMemory tables_;
  const hotspot::VmStructs structs_;
  MountNotification mount_notification_;
  jvmtiEnv* const jvmti_;
  std::atomic<bool> all_code_has_full_records_ = false, all_code_is_new_ = false;
  StubNames stub_names_;
  std::optional<hotspot::Vm> vm_;
  jfieldID eetop_ = nullptr;
  jthreadGroup system_group_ = nullptr;
};

}  // namespace jitsight::agent
