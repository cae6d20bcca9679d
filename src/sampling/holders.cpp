#include "sampling/holders.h"

namespace jitsight::sampling {

void Holders::tick(const ThreadSlot& slot, std::uint32_t count, Nanos time) {
  if (!sampler_.monitors || !slot.java_thread.load()) return;
  if (sampler_.may_fault) return look(GuardedMemory(), slot, count, time);
  KernelMemory::Lines lines;
  look(KernelMemory(lines), slot, count, time);
}

void Holders::look(const Memory& memory, const ThreadSlot& slot, std::uint32_t count, Nanos time) {
  const Address monitor = sampler_.monitors->pending(memory, slot.java_thread);
  if (!monitor) return;
  const auto [known, is_new] = holders_.try_emplace(monitor.value);
  if (is_new) known->second = find_holder(memory, monitor);
  const HoldMessage hold{time, slot.id, known->second, count};
  // A thread that has just got the monitor has not yet said that its wait is over.
  if (hold.holder != hold.waiter) sampler_.sources.ring.write(MessageKind::hold, {bytes_of(hold)});
}

ThreadId Holders::find_holder(const Memory& memory, Address monitor) const {
  const auto owner = sampler_.monitors->owner_of(memory, monitor);
  if (!owner.is_known()) return {};
  for (const ThreadSlot& slot : sampler_.slots.first(sampler_.slots_used)) {
    const Address thread = slot.tid == 0 ? Address{} : slot.java_thread.load();
    if (thread && sampler_.monitors->is_owner(memory, sampler_.sources.vm, thread, owner)) {
      return slot.id;
    }
  }
  return {};
}

}  // namespace jitsight::sampling
