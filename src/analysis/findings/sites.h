// What alloc, live and lock add up to, by type and by the line that a developer would look at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/findings/waste.h"

namespace jitsight::analysis {

struct TypeTotal {
  std::string type;      // That was allocated, or of the lock.
  std::uint64_t weight;  // Bytes or nanoseconds.
  std::uint64_t count;   // Objects or waits.
  std::uint64_t samples;
};

struct TypedSite : TypeTotal {
  BlamedStack where;  // The heaviest stack, which ends in the type.
};

struct Sites {
  std::uint64_t count = 0;
  std::vector<TypedSite> sites;  // Heaviest first.
  std::vector<TypeTotal> types;  // Likewise.
};

// By stack, whether it fills in a backtrace. The arrays that the JVM allocates there are the
// exception's own.
std::vector<std::uint8_t> find_backtraces(const profile::Profile& profile);

// One for each event. Empty for those whose weights are samples.
std::vector<std::optional<Sites>> find_sites(const profile::Profile& profile);

}  // namespace jitsight::analysis
