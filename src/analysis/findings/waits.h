// The wall event's answer to "why does it wait?". All weights are wall samples.
#pragma once

#include <string>

#include "analysis/core/line_groups.h"
#include "analysis/findings/wait_reasons.h"
#include "analysis/findings/waste.h"

namespace jitsight::analysis {

// What the thread that held a lock was doing while others waited for it.
struct Holder {
  BlamedStack where;
  std::optional<Reason> reason;  // Empty if it was running.
  ThreadId thread;               // The commonest.
  std::size_t threads;
  std::uint64_t weight;
};

// The waits for one reason under one of the user's lines. Those for a CPU are one, whatever the
// line.
struct Wait {
  Reason reason;
  BlamedStack where;    // The heaviest stack.
  ThreadId thread;      // The commonest.
  std::size_t threads;  // 0 if virtual threads are among them, which are not told apart.
  std::uint64_t weight;
  std::vector<Holder> holders{};  // Heaviest first.
  std::uint64_t held = 0;         // Their weights, and the ticks at which the holder is unknown.
};

// Idle threads whose names differ in their numbers only.
struct IdleThreads {
  std::string name;  // "pool-#-thread-#"
  std::size_t threads;
  std::uint64_t weight;
};

struct Waits {
  std::uint64_t running = 0, waiting = 0, idle = 0;  // Every sample is one of these.
  std::array<std::uint64_t, reason_count> reasons{};
  std::vector<Wait> findings;             // Heaviest first.
  std::vector<IdleThreads> idle_threads;  // Likewise.
  std::vector<bool> is_idle;              // For each sample.
  profile::Event without_idle;
};

// Heaviest first. `groups` is empty.
std::vector<Holder> rank_holders(const profile::Profile& profile, const WaitReasons& reasons,
                                 LineGroups groups, const std::vector<const profile::Hold*>& holds);

// One for each event. Empty for all but wall.
std::vector<std::optional<Waits>> find_waits(const profile::Profile& profile);

}  // namespace jitsight::analysis
