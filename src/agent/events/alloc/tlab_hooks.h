#pragma once

#include "agent/events/alloc/tlab_sample.h"
#include "agent/jvm/jvm.h"
#include "protocol/settings.h"

namespace jitsight::agent {

// Empty unless `alloc` is wanted of a JVM that has no allocation sampler. Throws if that JVM cannot
// be sampled in this way either.
std::optional<sampling::TlabHooks> find_tlab_hooks(const Jvm& jvm, JNIEnv& jni,
                                                   const Settings& settings);

}  // namespace jitsight::agent
