#pragma once

#include <atomic>
#include <cstdint>

#include "base/address.h"
#include "base/ids.h"
#include "base/time.h"

namespace jitsight::sampling {

using SlotIndex = std::uint16_t;
constexpr std::size_t max_threads = 65'535;

// What the handler knows about one thread. A slot is reused only when no handler can be using it:
// by the thread itself, after the thread has gone, or after sampling has stopped.
struct alignas(64) ThreadSlot {
  std::atomic<int> tid = 0;  // 0: free.
  std::atomic<ThreadId> id{};
  std::atomic<Address> java_thread{};
  Nanos quiet_until{};  // After a deep stack, so that the thread gets on between samples.

  struct {
    int event = -1;        // A cpu-clock perf event.
    int timer = -1;        // Alone, or beside an event that may not see the kernel.
    void* ring = nullptr;  // The event's, if it may see the kernel.
    bool in_first_period = false;
  } cpu;

  struct {
    std::atomic<std::uint32_t> owed = 0;  // Ticks since the last sample.
    // If that sample found it asleep: how often it had gone to sleep by then.
    std::atomic<std::int64_t> sleeps = -1;
  } wall;

  // Signals that made the kernel start a fork again, with no other sample in between.
  std::atomic<std::uint8_t> fork_restarts = 0;
  std::atomic<bool> paused = false;

  std::atomic<bool> sampled = false;  // Since its name was last read.
};

// The kernel's clock for the CPU time of any thread (MAKE_THREAD_CPUCLOCK, linux/posix-timers.h).
constexpr clockid_t cpu_clock_of(int tid) { return clockid_t(~unsigned(tid) << 3 | 6); }

}  // namespace jitsight::sampling
