// Samples every thread at each tick of the clock on the wall. A thread that has slept through since
// its last sample is not woken: that sample is repeated.
#pragma once

#include <vector>

#include "sampling/handler.h"

namespace jitsight::sampling {

// Not for use by two threads at once.
class WallClock {
 public:
  explicit WallClock(Sampler& sampler) : sampler_(sampler) {}

  // `count` is more than 1 if the caller is late.
  void tick(ThreadSlot& slot, std::uint32_t count, Nanos time);

  // Sends what has not been sent, before the thread is renamed or goes.
  void settle(ThreadSlot& slot);
  void stop(ThreadSlot& slot, int tid);

 private:
  struct Sleep {
    Nanos cpu_time{};  // 0: the thread is not known to be asleep.
    Nanos first_repeat{}, last_repeat{};
    std::uint32_t repeats = 0;
  };

  Sleep& sleep_of(const ThreadSlot& slot);
  bool has_slept_through(ThreadSlot& slot);
  void signal(const ThreadSlot& slot) const;

  Sampler& sampler_;
  std::vector<Sleep> sleeps_;
};

}  // namespace jitsight::sampling
