#pragma once

#include <unordered_map>
#include <unordered_set>

#include "agent/events/wall/wall_clock.h"

namespace jitsight::sampling {

// After each wall tick, notes who holds the lock that a thread waits for. It is done from outside,
// because a thread that sleeps on is not sampled again, while the lock changes hands.
class Holders {
 public:
  Holders(Sampler& sampler, WallClock& wall) : sampler_(sampler), wall_(wall) {}

  void begin_tick();
  void tick(const ThreadSlot& waiter, std::uint32_t count, Nanos time);

 private:
  struct Holder {
    ThreadId id{};
    bool is_unconfirmed = false;
  };

  void look(const Memory& memory, const ThreadSlot& waiter, std::uint32_t count, Nanos time);
  Holder confirm(ThreadSlot* holder, const ThreadSlot& waiter);

  Sampler& sampler_;
  WallClock& wall_;

  // For this tick.
  std::unordered_map<std::uint64_t, Holder> holders_;  // By lock.
  std::unordered_set<const ThreadSlot*> asked_;
};

}  // namespace jitsight::sampling
