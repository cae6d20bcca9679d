// RunQueueAccount gets a thread's totals right, and may put a wait for a CPU some ticks late. That
// would be in another call. So a tick that finds a thread awake in a traced call is decided by the
// thread itself, as soon as it runs. Safe in a signal handler.
#pragma once

#include <atomic>

#include "agent/events/spans/span_table.h"

namespace jitsight::sampling {

struct TickInCall {
  // For the thread itself. `wall_round` is how long the look at it may have kept it from its CPU.
  bool was_in_run_queue(Nanos wall_round) const noexcept;

  std::atomic<SpanKey> span{};  // 0 if the tick is in none.
  std::atomic<Nanos> time{}, cpu_time{}, run_delay{};
};

}  // namespace jitsight::sampling
