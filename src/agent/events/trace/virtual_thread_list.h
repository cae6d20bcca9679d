// JVMTI lists no virtual threads, so this asks the JDK, as a thread dump does.
#pragma once

#include <jvmti.h>

#include <vector>

namespace jitsight::agent {

// As local references: all that are on one of these carriers, and up to 5,000 of each container,
// until there are 20,000.
std::vector<jthread> list_virtual_threads(jvmtiEnv& jvmti, JNIEnv& jni,
                                          const std::vector<jthread>& carriers);

}  // namespace jitsight::agent
