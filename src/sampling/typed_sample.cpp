#include "sampling/typed_sample.h"

#include "sampling/walker.h"

namespace jitsight::sampling {

bool send_typed_sample(const Caller& caller, TypedSampleMessage head,
                       std::string_view type) noexcept {
  const auto& [sampler, slot, scratch, memory] = caller;
  const hotspot::Vm& vm = sampler.sources.vm;
  const Address thread = slot.java_thread;
  Catalog catalog(memory, sampler.sources, scratch.catalog);
  // The JVM also allocates for threads that have no Java frame.
  std::span<FrameWord> frames;
  if (const auto last = hotspot::read_anchor(memory, vm, thread + vm.layout.thread.anchor)) {
    frames = walk(memory, catalog, {x86::Registers(*last), thread, Arrival::from_anchor},
                  std::span(scratch.frames).first(sampler.depth + 1));
  }
  head.thread = slot.id;
  head.frame_count = frames.size();
  slot.sampled.store(true, std::memory_order_relaxed);
  const bool sent = !catalog.ran_out_of_room() &&
                    sampler.sources.ring.write(
                        MessageKind::typed_sample,
                        {bytes_of(head), std::as_bytes(frames), std::as_bytes(std::span(type))});
  return sent || count_lost_sample(sampler, head.event);
}

}  // namespace jitsight::sampling
