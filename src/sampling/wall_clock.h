// Samples every thread at each tick of the clock on the wall, and wakes none. A sleeping thread is
// walked from outside, and that sample is repeated until its CPU time moves. A running thread owes
// the tick, until a timer on its CPU time has it take its own sample.
#pragma once

#include <vector>

#include "sampling/tickers.h"

namespace jitsight::sampling {

// Not for use by two threads at once, or beside another user of the tickers.
class WallClock {
 public:
  WallClock(Sampler& sampler, Tickers& tickers) : sampler_(sampler), tickers_(tickers) {}

  // `count` is more than 1 if the caller is late.
  void tick(ThreadSlot& slot, std::uint32_t count, Nanos time);

  // Sends what has not been sent, before the thread is renamed or goes.
  void settle(ThreadSlot& slot);
  void stop(ThreadSlot& slot);

 private:
  // What a Java thread changes when it goes anywhere else. Reading it takes no system call.
  struct Whereabouts {
    hotspot::ThreadState state{};
    Address sp, pc;

    bool operator==(const Whereabouts&) const = default;
  };

  // The last look at a thread.
  struct Look {
    Nanos cpu_time{};
    bool is_repeatable = false;
    Whereabouts whereabouts;
    std::uint32_t ticks_unmoved = 0, ticks_to_skip = 0;
    Nanos first_repeat{}, last_repeat{};
    std::uint32_t repeats = 0;
  };

  Look& look_at(const ThreadSlot& slot);
  Whereabouts whereabouts_of(const ThreadSlot& slot, const Memory& memory) const;
  bool seems_in_place(const ThreadSlot& slot, const Look& look) const;
  void repeat(ThreadSlot& slot, std::uint32_t count, Nanos time);
  bool sample_from_outside(ThreadSlot& slot, std::uint32_t count);

  Sampler& sampler_;
  Tickers& tickers_;
  std::vector<Look> looks_;
};

}  // namespace jitsight::sampling
