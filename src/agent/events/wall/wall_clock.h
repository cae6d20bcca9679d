// Samples every thread at each tick of the clock on the wall, and wakes none. A sleeping thread is
// walked from outside, and that sample is repeated until its CPU time moves. A thread that is awake
// owes the tick, until a timer on its CPU time has it take its own sample.
#pragma once

#include <vector>

#include "agent/events/timers/tickers.h"
#include "agent/events/wall/run_queue_account.h"
#include "agent/events/wall/task_state.h"

namespace jitsight::sampling {

// Not for use by two threads at once, or beside another user of the tickers.
class WallClock {
 public:
  WallClock(Sampler& sampler, Tickers& tickers, Nanos interval)
      : sampler_(sampler), tickers_(tickers), interval_(interval) {}

  // `count` is more than 1 if the caller is late.
  void tick(ThreadSlot& slot, std::uint32_t count, Nanos time);

  // Sends what has not been sent, before the thread is renamed or goes.
  void settle(ThreadSlot& slot);
  void stop(ThreadSlot& slot);

  // After a tick. Whether its sample is of a thread that is asleep and may wait for a lock.
  bool may_await_lock(const ThreadSlot& slot) { return look_at(slot).may_await_lock; }

  // After a tick. Whether it is still just where its sample has it.
  bool stands_still(const ThreadSlot& slot);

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
    bool is_repeatable = false, in_run_queue = false, may_await_lock = false;
    bool is_from_safepoint = false;
    ThreadId thread{};
    Whereabouts whereabouts{};
    std::uint32_t ticks_unmoved = 0, ticks_to_skip = 0;
    Nanos first_repeat{}, last_repeat{};
    std::uint32_t repeats = 0;
  };

  struct Thread {
    Look look;
    RunQueueAccount run_queue;
    Nanos in_call_at{};
  };

  Thread& thread_of(const ThreadSlot& slot);
  Look& look_at(const ThreadSlot& slot) { return thread_of(slot).look; }
  void note_move(ThreadSlot& slot, Nanos time, Nanos cpu_time);
  void send_repeats(ThreadSlot& slot, std::uint32_t count, Nanos time, bool in_run_queue);
  bool sample_starved_call(ThreadSlot& slot, SpanKey call, std::uint32_t count, Nanos time);
  SpanKey traced_call_of(const ThreadSlot& slot) const;
  void owe(ThreadSlot& slot, OwedTicks ticks, Nanos time, SpanKey call);
  Whereabouts whereabouts_of(const ThreadSlot& slot, const Memory& memory) const;
  void prefetch_after(const ThreadSlot& slot) const;
  bool seems_in_place(const ThreadSlot& slot, const Look& look) const;
  void repeat(ThreadSlot& slot, std::uint32_t count, Nanos time);
  bool sample_from_outside(ThreadSlot& slot, const TaskState& task, OwedTicks ticks);

  Sampler& sampler_;
  Tickers& tickers_;
  const Nanos interval_;
  std::vector<Thread> threads_;
};

}  // namespace jitsight::sampling
