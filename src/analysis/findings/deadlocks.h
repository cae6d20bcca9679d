// Cycles of threads, of which each waits for a lock that the next holds.
#pragma once

#include <vector>

#include "analysis/findings/waste.h"

namespace jitsight::analysis {

struct Deadlock {
  struct Link {
    ThreadId thread;
    BlamedStack where;
  };

  std::vector<Link> links;  // The last waits for the first.
  Nanos first_seen;
};

// From the holds of wall or lock.
std::vector<Deadlock> find_deadlocks(const profile::Profile& profile, const profile::Event& event);

}  // namespace jitsight::analysis
