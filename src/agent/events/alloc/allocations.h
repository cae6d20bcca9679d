// Samples allocations through JVMTI's SampledObjectAlloc, which JDK 11 and later have.
#pragma once

#include "agent/events/alloc/live_objects.h"
#include "agent/jvm/event_source.h"
#include "agent/jvm/jvm.h"

namespace jitsight::agent {

class Allocations {
 public:
  // `period` is the mean number of bytes between samples. With `tracked`, each sample carries a
  // weak reference, for LiveObjects. Throws if another agent has the JVM's sampler.
  Allocations(const Jvm& jvm, JNIEnv& jni, std::uint64_t period, bool tracked);
  Allocations(const Allocations&) = delete;
  ~Allocations() { stop(); }

  void start(JNIEnv& jni);

  // Also leaves the JVM's sampler to other agents.
  void stop();

 private:
  const EventSource& source_;
  bool claimed_ = true;
};

}  // namespace jitsight::agent
