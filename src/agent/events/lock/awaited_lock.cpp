#include "agent/events/lock/awaited_lock.h"

namespace jitsight::sampling {

std::optional<AwaitedLock> AwaitedLock::of(const Sampler& sampler, const Memory& memory,
                                           Address thread) noexcept {
  if (!thread) return std::nullopt;
  if (const Address monitor =
          sampler.monitors ? sampler.monitors->pending(memory, thread) : Address{})
    return AwaitedLock{monitor, nullptr, sampler.monitors->owner_of(memory, monitor)};
  if (!sampler.thread_objects) return std::nullopt;
  const hotspot::ThreadObjects& objects = *sampler.thread_objects;
  const auto epoch = objects.epoch(memory);
  const auto parked = epoch ? objects.lock_parked_on(memory, thread) : std::nullopt;
  if (!parked || objects.epoch(memory) != epoch) return std::nullopt;
  return AwaitedLock{parked->lock, parked->type, {parked->owner, 0, {}}};
}

bool AwaitedLock::is_held_by(const Sampler& sampler, const Memory& memory,
                             Address thread) const noexcept {
  return type ? owner.thread_or_stack == thread
              : sampler.monitors->is_owner(memory, sampler.sources.vm, thread, owner);
}

ThreadSlot* AwaitedLock::find_holder(const Sampler& sampler, const Memory& memory) const noexcept {
  if (!owner.is_known()) return nullptr;
  for (ThreadSlot& slot : sampler.slots.first(sampler.slots_used)) {
    const Address thread = slot.tid == 0 ? Address{} : slot.java_thread.load();
    if (thread && is_held_by(sampler, memory, thread)) return &slot;
  }
  return nullptr;
}

}  // namespace jitsight::sampling
