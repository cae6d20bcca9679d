#include "agent/allocations.h"

#include <utility>

#include "agent/own_sample.h"
#include "base/error.h"

namespace jitsight::agent {
namespace {

// From the JVMTI specification of JDK 11.
constexpr int can_generate_sampled_object_alloc_events = 43, sampled_object_alloc = 86,
              set_heap_sampling_interval = 156;

// A thread draws the distance to its next sample only at a sample, so a long one would outlast this
// recording and blind the next. Past this period, the JVM's samples are thinned instead.
constexpr std::uint64_t longest_jvm_period = 4 << 20;

// Callbacks may outlive the recording.
std::atomic<std::uint64_t> wanted_period = longest_jvm_period;
std::atomic<bool> tracks = false;
std::atomic<std::uint32_t> last_serial = 0;

// The JVM picks bytes at random, so an object is sampled with the chance 1 - exp(-size / period).
// By doubling from a tiny size, since the agent does without libm.
double chance_of_sample(std::uint64_t size, std::uint64_t period) {
  constexpr int doublings = 16;
  double chance = std::min(double(size) / double(period), 64.0) / (1 << doublings);
  for (int i = 0; i < doublings; ++i) chance *= 2 - chance;
  return chance;
}

void JNICALL on_allocation(jvmtiEnv* jvmti, JNIEnv* jni, jthread, jobject object, jclass type,
                           jlong size) noexcept try {
  const std::uint64_t period = wanted_period;
  const double chance = chance_of_sample(size, period);
  if (period > longest_jvm_period &&
      random_share() * chance_of_sample(size, longest_jvm_period) > chance) {
    return;
  }
  const Nanos time = now();
  const std::string descriptor = descriptor_of(*jvmti, type);
  jweak reference = tracks ? LiveObjects::make_reference(*jni, object) : nullptr;
  const bool sent = send_own_sample({.time = time,
                                     .weight = std::uint64_t(double(size) / chance),
                                     .size = std::uint64_t(size),
                                     .reference = reference,
                                     .count = round_by_chance(1 / chance),
                                     .serial = ++last_serial,
                                     .event = Event::alloc},
                                    descriptor);
  if (reference && !sent) LiveObjects::delete_reference(*jni, reference);
} catch (const std::bad_alloc&) {
  // Nothing may unwind into the JVM.
}

const EventSource& event_source(JNIEnv& jni) {
  static const EventSource& source =
      *new EventSource(jni, can_generate_sampled_object_alloc_events,
                       {{sampled_object_alloc, reinterpret_cast<void*>(on_allocation)}});
  return source;
}

}  // namespace

Allocations::Allocations(JNIEnv& jni, std::uint64_t period, bool tracked)
    : source_(event_source(jni)) {
  if (!source_.claim()) {
    throw Error(
        "another agent has this JVM's allocation sampler, which serves one at a time. Remove that "
        "agent, or record other events.");
  }
  wanted_period = period;
  tracks = tracked;
  // Now, so that threads that start before the sampling does draw their first distance from it.
  using SetInterval = jvmtiError(JNICALL*)(jvmtiEnv*, jint);
  jvmtiEnv& jvmti = source_.jvmti();
  reinterpret_cast<const SetInterval*>(jvmti.functions)[set_heap_sampling_interval - 1](
      &jvmti, jint(std::min(period, longest_jvm_period)));
}

void Allocations::start() { source_.set_events(true); }

void Allocations::stop() {
  if (!std::exchange(claimed_, false)) return;
  source_.set_events(false);
  source_.release();
}

}  // namespace jitsight::agent
