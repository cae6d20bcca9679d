#pragma once

#include <unordered_map>

#include "sampling/handler.h"

namespace jitsight::sampling {

// At each wall tick, notes who holds the monitor that a thread waits for. It is done from outside,
// because a thread that sleeps on is not sampled again, while the monitor changes hands.
class Holders {
 public:
  explicit Holders(Sampler& sampler) : sampler_(sampler) {}

  void begin_tick() { holders_.clear(); }
  void tick(const ThreadSlot& slot, std::uint32_t count, Nanos time);

 private:
  void look(const Memory& memory, const ThreadSlot& slot, std::uint32_t count, Nanos time);
  ThreadId find_holder(const Memory& memory, Address monitor) const;

  Sampler& sampler_;
  std::unordered_map<std::uint64_t, ThreadId> holders_;  // By monitor, for this tick.
};

}  // namespace jitsight::sampling
