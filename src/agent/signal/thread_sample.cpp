#include "agent/signal/thread_sample.h"

#include "agent/events/spans/spans.h"

namespace jitsight::sampling {

SampleMessage describe_thread(const Sampler& sampler, const ThreadSlot& slot, const Memory& memory,
                              Event event, std::uint32_t weight, Nanos time) noexcept {
  const Address thread = slot.java_thread;
  const hotspot::Vm& vm = sampler.sources.vm;
  if (SafepointWatch* safepoints = sampler.safepoints) safepoints->look(memory);
  return {.time = time,
          .weight = weight,
          .event = event,
          .state = thread ? hotspot::thread_state(memory, vm, thread) : hotspot::ThreadState::none,
          .on_monitor = event == Event::wall && thread && sampler.monitors &&
                        sampler.monitors->pending(memory, thread),
          .span = spans.sample(memory, vm, thread)};
}

bool send_sample(Sampler& sampler, ThreadSlot& slot, const SampleMessage& sample,
                 std::span<const FrameWord> frames, Bytes kernel_frames) noexcept {
  SampleMessage head = sample;
  head.thread = slot.id;
  head.slot = sampler.index_of(slot);
  const bool sent = !frames.empty() && sampler.sources.ring.write(
                                           MessageKind::sample,
                                           {bytes_of(head), kernel_frames, std::as_bytes(frames)});
  slot.sampled.store(true, std::memory_order_relaxed);
  if (!sent) sampler.counters.lost[raw(sample.event)] += sample.weight;
  return sent;
}

void send_unknown_stack(Sampler& sampler, ThreadSlot& slot, SampleMessage sample) noexcept {
  const FrameWord unknown(FrameWord::Kind::unknown);
  send_sample(sampler, slot, sample, {&unknown, 1});
}

}  // namespace jitsight::sampling
