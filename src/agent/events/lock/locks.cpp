#include "agent/events/lock/locks.h"

#include "agent/events/lock/park_hook.h"
#include "agent/jvm/local_frame.h"
#include "agent/jvm/own_sample.h"
#include "base/error.h"
#include "hotspot/frames/thread_objects.h"

namespace jitsight::agent {
namespace {

constexpr int can_generate_monitor_events = 28;

// Callbacks may outlive the recording.
std::atomic<Nanos> wanted_period{}, sampling_since = Nanos::max();
std::atomic<jvmtiEnv*> environment = nullptr;
std::atomic<jfieldID> park_blocker = nullptr;

// The sample for a wait that ends now, if it is to have one.
std::optional<sampling::TypedSampleMessage> pick(Nanos start) {
  const Nanos mark = exchange_lock_wait({}), end = now();
  // The rest of a long wait, whose first pieces were reported from outside.
  if (mark < Nanos{}) {
    return sampling::TypedSampleMessage{
        .time = end, .weight = std::uint64_t((end + mark).count()), .event = Event::lock};
  }
  const Nanos period = wanted_period, length = end - start;
  if (length <= Nanos{} || random_share() * double(period.count()) > double(length.count())) {
    return std::nullopt;
  }
  const Nanos weight = std::max(length, period);
  return sampling::TypedSampleMessage{
      .time = end,
      .weight = std::uint64_t(weight.count()),
      .count = round_by_chance(double(weight.count()) / double(length.count())),
      .event = Event::lock};
}

// JVMTI's storage, because a virtual thread may go on on another carrier.
void JNICALL on_contention(jvmtiEnv* jvmti, JNIEnv*, jthread, jobject) noexcept {
  const Nanos start = now();
  jvmti->SetThreadLocalStorage(nullptr, reinterpret_cast<void*>(start.count()));
  exchange_lock_wait(start);
}

void JNICALL on_entered(jvmtiEnv* jvmti, JNIEnv* jni, jthread, jobject monitor) noexcept try {
  void* stored = nullptr;
  jvmti->GetThreadLocalStorage(nullptr, &stored);
  // A wait that began before the recording has lasted for all of it.
  const auto sample =
      pick(std::max(Nanos(reinterpret_cast<std::intptr_t>(stored)), sampling_since.load()));
  if (!sample) return;
  std::string type = descriptor_of(*jvmti, jni->GetObjectClass(monitor));
  if (type == "Ljava/lang/Class;") type = descriptor_of(*jvmti, jclass(monitor)) + ".class";
  send_own_sample(*sample, type);
} catch (const std::bad_alloc&) {
  // Nothing may unwind into the JVM.
}

// LockSupport clears the thread's blocker only after this.
void after_park(JNIEnv& jni, Nanos start) noexcept try {
  const auto sample = pick(std::max(start, sampling_since.load()));
  jvmtiEnv& jvmti = *environment;
  jthread thread = nullptr;
  if (!sample || jni.ExceptionCheck() || jvmti.GetCurrentThread(&thread) != JVMTI_ERROR_NONE ||
      !thread) {
    return;
  }
  jobject blocker = jni.GetObjectField(thread, park_blocker);
  if (!blocker) return;
  // The blocker is mostly an inner class, such as ReentrantLock$NonfairSync.
  const std::string type = descriptor_of(jvmti, jni.GetObjectClass(blocker));
  const std::string outer = type.substr(0, type.find_first_of("$;"));
  if (std::ranges::count(hotspot::lock_classes, std::string_view(outer).substr(!outer.empty())) > 0)
    send_own_sample(*sample, outer + ";");
} catch (const std::bad_alloc&) {
  // As above.
}

const EventSource& event_source(JNIEnv& jni) {
  static const EventSource& source = *new EventSource(
      jni, can_generate_monitor_events,
      {{JVMTI_EVENT_MONITOR_CONTENDED_ENTER, reinterpret_cast<void*>(on_contention)},
       {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, reinterpret_cast<void*>(on_entered)}});
  return source;
}

}  // namespace

Locks::Locks(const Jvm& jvm, JNIEnv& jni, Nanos period) : jvm_(jvm), source_(event_source(jni)) {
  if (!source_.claim()) throw Error("this JVM does not report its monitors. Record -e wall.");
  environment = &source_.jvmti();
  wanted_period = period;
}

bool Locks::start(JNIEnv& jni) {
  sampling_since = now();
  source_.set_events(true);
  const LocalFrame frame(jni);
  jclass thread = jni.FindClass("java/lang/Thread");
  park_blocker = thread ? jni.GetFieldID(thread, "parkBlocker", "Ljava/lang/Object;") : nullptr;
  return park_blocker && hook_park(jvm_, jni, after_park);
}

void Locks::stop(JNIEnv& jni) {
  sampling_since = Nanos::max();
  source_.set_events(false);
  unhook_park(jvm_, jni);
}

}  // namespace jitsight::agent
