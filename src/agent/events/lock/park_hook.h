// Puts a function in the place of the native method Unsafe.park, in which every wait for a lock of
// java.util.concurrent ends. No class is changed.
#pragma once

#include "agent/jvm/jvm.h"
#include "base/time.h"

namespace jitsight::agent {

// Runs on the thread that parked, when it has woken.
using AfterPark = void (*)(JNIEnv& jni, Nanos parked_at) noexcept;

// False if the method cannot be found, or is another agent's already.
bool hook_park(const Jvm& jvm, JNIEnv& jni, AfterPark after_park);

// Another agent may bind the method to its own function at any time.
bool is_park_hooked(const Jvm& jvm, JNIEnv& jni);

// Threads that are parked now still call `after_park`.
void unhook_park(const Jvm& jvm, JNIEnv& jni);

}  // namespace jitsight::agent
