#include "agent/jvm_events.h"

#include "agent/java_api.h"
#include "agent/park_hook.h"
#include "base/error.h"

namespace jitsight::agent {

JvmEvents::JvmEvents(const Jvm& jvm, JNIEnv& jni, const Settings& settings) : jvm_(jvm) {
  const bool can_sample_objects = jvm.vm().version >= 11;
  if (settings.wants(Event::live) && !can_sample_objects) {
    throw Error("the event live needs JDK 11 or later, because JDK " +
                std::to_string(jvm.vm().version) +
                " does not hand out the objects that it allocates. Record -e alloc.");
  }
  if (const EventRequest* lock = settings.find(Event::lock)) {
    locks_.emplace(jvm, jni, Nanos(lock->period));
  }
  if (const auto period = settings.allocation_period(); period && can_sample_objects) {
    if (settings.tracks_objects()) live_.emplace();
    allocations_.emplace(jvm, jni, *period, live_.has_value());
  }
}

void JvmEvents::start(JNIEnv& jni) {
  start_spans(jvm_, jni);
  misses_parks_ = locks_ && !locks_->start(jni);
  if (allocations_) allocations_->start(jni);
}

std::optional<recording::Notice> JvmEvents::notice() const {
  if (!misses_parks_) return std::nullopt;
  return recording::Notice{
      "monitors-only",
      "lock has only monitors, and not the locks of java.util.concurrent: Unsafe.park could not be "
      "wrapped, or was taken over. Stop any other profiler that records locks in this JVM."};
}

void JvmEvents::look_after(JNIEnv& jni) {
  if (locks_ && !is_park_hooked(jvm_, jni)) misses_parks_ = true;
  if (live_) live_->sweep(jni);
}

void JvmEvents::stop(JNIEnv& jni) {
  stop_spans(jni);
  if (allocations_) allocations_->stop();
  if (locks_) locks_->stop(jni);
}

std::vector<recording::Sample> JvmEvents::find_live_samples(JNIEnv& jni, bool jvm_is_exiting) {
  // An exiting JVM has stopped its concurrent collector's threads, and would wait for them for ever
  // (before_exit, share/runtime/java.cpp). Epsilon never collects.
  const auto uses = [&](const char* flag) { return jvm_.structs().flag_is_on(flag); };
  const bool is_concurrent = uses("UseZGC") || uses("UseShenandoahGC");
  live_->keep_reachable(jni, !uses("UseEpsilonGC") && !(jvm_is_exiting && is_concurrent));
  std::vector<recording::Sample> samples;
  for (const TrackedObject& object : live_->objects()) {
    if (!object.is_reported) samples.push_back(live_->estimate(object));
  }
  return samples;
}

void JvmEvents::release_objects(JNIEnv& jni) {
  if (live_) live_->clear(jni);
}

}  // namespace jitsight::agent
