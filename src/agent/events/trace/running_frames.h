// A frame that is running when its class is retransformed stays interpreted until it returns. This
// finds the frames that would suffer from that: those that stay, and have a loop ahead of them.
#pragma once

#include <jvmti.h>

#include <set>

namespace jitsight::agent {

// Those of `methods` that have such a frame. It watches the threads for up to a second.
std::set<jmethodID> find_long_running(jvmtiEnv& jvmti, JNIEnv& jni,
                                      const std::set<jmethodID>& methods, bool has_virtual_threads);

}  // namespace jitsight::agent
