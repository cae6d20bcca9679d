#include "agent/events/alloc/allocations.h"

#include <utility>

#include "agent/events/alloc/allocation_weights.h"
#include "agent/jvm/own_sample.h"
#include "base/error.h"

namespace jitsight::agent {
namespace {

// From the JVMTI specification of JDK 11.
constexpr int can_generate_sampled_object_alloc_events = 43, sampled_object_alloc = 86,
              set_heap_sampling_interval = 156;

// Callbacks may outlive the recording.
AllocationWeights weights;
std::atomic<std::uint64_t> jvm_period = 0;
std::atomic<bool> tracks = false;
std::atomic<std::uint32_t> last_serial = 0;

// Where a thread counts its allocations, from its JNIEnv. Set once, before any callback.
struct AllocationCounts {
  std::int32_t retired, buffer_start, buffer_top;
};
std::optional<AllocationCounts> counts;

std::optional<AllocationCounts> find_counts(const Jvm& jvm) {
  const auto offset_of = [&](const char* field) { return jvm.structs().offset_of(field); };
  const auto retired = offset_of("Thread::_allocated_bytes"), buffer = offset_of("Thread::_tlab"),
             start = offset_of("ThreadLocalAllocBuffer::_start"),
             top = offset_of("ThreadLocalAllocBuffer::_top");
  if (!retired || !buffer || !start || !top) return std::nullopt;
  const std::int32_t jni = jvm.vm().layout.thread.anchor + hotspot::anchor_to_jni_env;
  return AllocationCounts{*retired - jni, *buffer + *start - jni, *buffer + *top - jni};
}

std::int64_t word_of_thread(const JNIEnv* jni, std::int32_t offset) {
  return *reinterpret_cast<const volatile std::int64_t*>(reinterpret_cast<const char*>(jni) +
                                                         offset);
}

std::optional<std::int64_t> bytes_of_thread(const JNIEnv* jni) {
  if (!counts) return std::nullopt;
  return word_of_thread(jni, counts->retired) + word_of_thread(jni, counts->buffer_top) -
         word_of_thread(jni, counts->buffer_start);
}

void set_jvm_period(jvmtiEnv& jvmti) {
  using SetInterval = jvmtiError(JNICALL*)(jvmtiEnv*, jint);
  // Another thread may change the wish meanwhile, and the last word must be the present one.
  do {
    jvm_period = weights.jvm_period();
    reinterpret_cast<const SetInterval*>(jvmti.functions)[set_heap_sampling_interval - 1](
        &jvmti, jint(jvm_period));
  } while (jvm_period != weights.jvm_period());
}

thread_local bool is_filling = false, filler_was_sampled = false;

// At a launch the caller is the main thread, whose first megabytes would go unseen: the JVM samples
// nothing in an allocation buffer (TLAB) that it handed out before, and the thread's first distance
// was drawn from the default period. So it uses both up.
void fill_up_to_first_sample(JNIEnv& jni) {
  constexpr int piece = 1 << 10, most_pieces = 1 << 14;
  const auto buffer = [&] { return counts ? word_of_thread(&jni, counts->buffer_start) : 0; };
  const std::int64_t first_buffer = buffer();
  const auto is_in_first_buffer = [&] { return first_buffer != 0 && buffer() == first_buffer; };
  is_filling = true;
  filler_was_sampled = false;
  for (int i = 0; i < most_pieces && (is_in_first_buffer() || !filler_was_sampled); ++i) {
    jbyteArray filler = jni.NewByteArray(piece);
    if (!filler) break;
    jni.DeleteLocalRef(filler);
  }
  jni.ExceptionClear();
  is_filling = false;
}

void JNICALL on_allocation(jvmtiEnv* jvmti, JNIEnv* jni, jthread, jobject object, jclass type,
                           jlong size) noexcept try {
  if (is_filling) return void(filler_was_sampled = true);
  thread_local AllocationWeights::History history;
  const double weight = weights.weigh(history, size, bytes_of_thread(jni), random_share());
  if (jvm_period != weights.jvm_period()) set_jvm_period(*jvmti);
  if (weight == 0) return;
  const Nanos time = now();
  const std::string descriptor = descriptor_of(*jvmti, type);
  jweak reference = tracks ? LiveObjects::make_reference(*jni, object) : nullptr;
  const bool sent = send_own_sample({.time = time,
                                     .weight = std::uint64_t(weight),
                                     .size = std::uint64_t(size),
                                     .reference = reference,
                                     .count = round_by_chance(weight / double(size)),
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

Allocations::Allocations(const Jvm& jvm, JNIEnv& jni, std::uint64_t period, bool tracked)
    : source_(event_source(jni)) {
  if (!source_.claim()) {
    throw Error(
        "another agent has this JVM's allocation sampler, which serves one at a time. Remove that "
        "agent, or record other events.");
  }
  if (!counts) counts = find_counts(jvm);
  weights.start(jvm.vm().version, period);
  tracks = tracked;
  // Now, so that threads that start before the sampling does draw their first distance from it.
  set_jvm_period(source_.jvmti());
}

void Allocations::start(JNIEnv& jni) {
  source_.set_events(true);
  fill_up_to_first_sample(jni);
}

void Allocations::stop() {
  if (!std::exchange(claimed_, false)) return;
  source_.set_events(false);
  source_.release();
}

}  // namespace jitsight::agent
