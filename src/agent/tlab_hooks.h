#pragma once

#include "agent/jvm.h"
#include "base/settings.h"
#include "sampling/tlab_sample.h"

namespace jitsight::agent {

// Empty unless `alloc` is wanted of a JVM that has no allocation sampler. Throws if that JVM cannot
// be sampled in this way either.
std::optional<sampling::TlabHooks> find_tlab_hooks(const Jvm& jvm, JNIEnv& jni,
                                                   const Settings& settings);

}  // namespace jitsight::agent
