// Samples the waits for monitors, through JVMTI, and for the locks of java.util.concurrent.
#pragma once

#include "agent/jvm/event_source.h"
#include "agent/jvm/jvm.h"
#include "base/time.h"

namespace jitsight::agent {

class Locks {
 public:
  // Every wait of at least `period` is a sample. A shorter one is, by chance, and weighs as much.
  Locks(const Jvm& jvm, JNIEnv& jni, Nanos period);

  // False if only monitors can be sampled.
  bool start(JNIEnv& jni);
  void stop(JNIEnv& jni);

 private:
  const Jvm& jvm_;
  const EventSource& source_;
};

}  // namespace jitsight::agent
