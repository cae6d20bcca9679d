#include "agent/jvm_events.h"

#include "agent/java_api.h"
#include "agent/park_hook.h"
#include "base/error.h"

namespace jitsight::agent {

JvmEvents::JvmEvents(Jvm& jvm, JNIEnv& jni, const Settings& settings, const Client& client,
                     bool is_at_launch)
    : jvm_(jvm) {
  const bool can_sample_objects = jvm.vm().version >= 11;
  if (settings.wants(Event::live) && !can_sample_objects) {
    throw Error("the event live needs JDK 11 or later, because JDK " +
                std::to_string(jvm.vm().version) +
                " does not hand out the objects that it allocates. Record -e alloc.");
  }
  for (const Event event : {Event::alloc, Event::live, Event::lock, Event::objects, Event::numa}) {
    if (!settings.wants(event)) continue;
    jvm.mount_notification().announce(
        client, "the event " + std::string(event_name(event)) + " needs all of JVMTI");
  }
  if (const EventRequest* lock = settings.find(Event::lock)) {
    locks_.emplace(jvm, jni, Nanos(lock->period));
  }
  if (const auto period = settings.allocation_period(); period && can_sample_objects) {
    if (settings.tracks_objects()) live_.emplace();
    if (settings.wants(Event::live)) {
      const bool ends_with_jvm = is_at_launch && !settings.duration && !settings.limits.rotate;
      census_.emplace(jvm, *live_, settings.full_gc, ends_with_jvm);
    }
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
  if (census_) census_->look_after(jni);
  if (live_) live_->sweep(jni);
}

void JvmEvents::stop(JNIEnv& jni) {
  stop_spans(jvm_);
  if (allocations_) allocations_->stop();
  if (locks_) locks_->stop(jni);
}

void JvmEvents::thread_started(JNIEnv& jni, std::string_view name) {
  if (census_) census_->thread_started(jni, name);
}

void JvmEvents::release_objects(JNIEnv& jni) {
  if (census_) census_->stop(jni);
  if (live_) live_->clear(jni);
}

}  // namespace jitsight::agent
