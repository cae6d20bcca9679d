#include "agent/events/wall/holders.h"

#include "agent/events/lock/awaited_lock.h"

namespace jitsight::sampling {

void Holders::begin_tick() {
  holders_.clear();
  asked_.clear();
}

void Holders::tick(const ThreadSlot& waiter, std::uint32_t count, Nanos time) {
  if (!wall_.may_await_lock(waiter)) return;
  if (sampler_.may_fault) return look(GuardedMemory(), waiter, count, time);
  KernelMemory::Lines lines;
  look(KernelMemory(lines), waiter, count, time);
}

void Holders::look(const Memory& memory, const ThreadSlot& waiter, std::uint32_t count,
                   Nanos time) {
  const auto lock = AwaitedLock::of(sampler_, memory, waiter.java_thread);
  if (!lock || !wall_.stands_still(waiter)) return;
  const auto [known, is_new] = holders_.try_emplace(lock->identity.value);
  if (is_new) known->second = confirm(lock->find_holder(sampler_, memory), waiter);
  const HoldMessage hold{time,  waiter.id,   known->second.id,
                         count, Event::wall, known->second.is_unconfirmed};
  // A thread that has just got the monitor has not yet said that its wait is over.
  if (hold.holder != hold.waiter) sampler_.sources.ring.write(MessageKind::hold, {bytes_of(hold)});
}

// One that has not moved since its sample held the lock then. One that runs is sampled a moment
// later, and its handler looks whether it still holds the lock. It can do so for one lock only.
Holders::Holder Holders::confirm(ThreadSlot* holder, const ThreadSlot& waiter) {
  if (!holder) return {};
  if (wall_.stands_still(*holder)) return {holder->id};
  if (!asked_.insert(holder).second) return {};
  holder->wall.awaited_by = waiter.java_thread.load();
  return {holder->id, true};
}

}  // namespace jitsight::sampling
