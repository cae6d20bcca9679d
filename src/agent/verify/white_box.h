// HotSpot's entry points for its own tests (share/prims/whitebox.cpp), which every build holds.
//
// They discard compiled code and leave its methods as they are, so a running loop is compiled
// again. Retransforming a class, the only way that JVMTI offers after start-up, makes its running
// frames obsolete, and those stay interpreted until they return.
#pragma once

#include <jni.h>

#include "hotspot/layout/vm_structs.h"

namespace jitsight::agent {

// For use on the thread that makes it. Discarding waits until every thread has reached a safepoint.
class WhiteBox {
 public:
  // Throws if the JVM does not hand out the entry points.
  WhiteBox(JNIEnv& jni, const hotspot::VmStructs& structs);

  void discard_all_code() const;

  // The method's own code, and all code that the JVM knows to have inlined it.
  void discard_code_of(jmethodID method) const;

  // For later compilations. Returns what held before.
  bool forbid_inlining(jmethodID method, bool forbidden) const;

 private:
  JNIEnv& jni_;
};

}  // namespace jitsight::agent
