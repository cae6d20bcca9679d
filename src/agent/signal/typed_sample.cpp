#include "agent/signal/typed_sample.h"

#include "agent/events/access/object_tables.h"
#include "agent/events/spans/spans.h"
#include "agent/signal/thread_name.h"
#include "agent/signal/walker.h"

namespace jitsight::sampling {
namespace {

// At once, since a short-lived object's accesses come before the drain thread has seen its sample.
// The caller is outside Java code, so a collection may move the object while it is read.
void note_site(const Memory& memory, ObjectTables& tables, Address handle, SiteKey site) {
  for (int tries = 0; tries < 3; ++tries) {
    const Address start = tables.objects.referent(memory, handle).address;
    const auto object = tables.objects.at(memory, start);
    if (object && tables.objects.referent(memory, handle).address == start)
      return tables.sampled.add(handle, *object, site);
  }
}

}  // namespace

bool send_typed_sample(const Caller& caller, TypedSampleMessage head,
                       std::string_view type) noexcept {
  const auto& [sampler, slot, scratch, memory] = caller;
  const hotspot::Vm& vm = sampler.sources.vm;
  const Address thread = slot.java_thread;
  Catalog catalog(memory, sampler.sources, scratch.catalog);
  // The JVM also allocates for threads that have no Java frame.
  std::span<FrameWord> frames;
  if (const auto last = hotspot::read_anchor(memory, vm, thread + vm.layout.thread.anchor)) {
    frames = walk(memory, catalog, {arch::Registers(*last), thread, Arrival::from_anchor},
                  std::span(scratch.frames).first(sampler.depth + 1));
  }
  follow_own_name(sampler, slot, memory, scratch.catalog);
  head.thread = slot.id;
  head.span = spans.sample(memory, vm, thread);
  head.frame_count = frames.size();
  slot.sampled.store(true, std::memory_order_relaxed);
  const Address handle = sampler.objects ? Address::of(head.reference) : Address{};
  if (handle) note_site(memory, *sampler.objects, handle, site_key_of(frames));
  const bool sent = !catalog.ran_out_of_room() &&
                    sampler.sources.ring.write(
                        MessageKind::typed_sample,
                        {bytes_of(head), std::as_bytes(frames), std::as_bytes(std::span(type))});
  if (handle && !sent) sampler.objects->sampled.remove(handle);
  return sent || count_lost_sample(sampler, head.event);
}

}  // namespace jitsight::sampling
