// A frame that is running when its class is retransformed stays interpreted until it returns. This
// finds the frames that would suffer from that: those that stay, and have a loop ahead of them.
#pragma once

#include <jvmti.h>

#include <functional>
#include <optional>
#include <set>

namespace jitsight::agent {

using MethodTest = std::function<bool(jmethodID)>;

// Those of the methods that have such a frame, or nothing if the stacks cannot be read. It watches
// the threads for up to a second.
std::optional<std::set<jmethodID>> find_long_running(jvmtiEnv& jvmti, JNIEnv& jni,
                                                     const MethodTest& matters,
                                                     bool has_virtual_threads);

}  // namespace jitsight::agent
