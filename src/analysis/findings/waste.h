// From the verdicts of a waste event to findings that a developer can act on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/findings/finding.h"
#include "profile/profile.h"

namespace jitsight::analysis {

// With fewer verdicts than this, the order of the findings would be chance.
constexpr std::size_t least_verdicts = 50;
constexpr std::size_t max_findings = 100, max_wasteful_methods = 5;

// The wasted pairs whose accesses are blamed on the same two lines, whatever their callers, tiers
// and instructions.
struct WastedPair {
  BlamedStack first, second;  // Of its heaviest path.
  std::uint64_t weight = 0, verdicts = 0;
  std::size_t paths = 0;  // Pairs of stacks that differ in a method or a line.
  std::uint64_t path_weight = 0;
  double time = 0;  // The share of the time in Java code that is at stake.
  std::string_view meaning{};
};

// A repeated search shows as findings on several lines and in callees, which add up here.
struct WastefulMethod {
  MethodId method{};
  std::uint64_t own = 0;    // The wasted weight that is blamed on its lines.
  std::uint64_t total = 0;  // With that of its callees.
};

struct WasteReport {
  bool has_enough_verdicts() const { return verdicts >= least_verdicts; }

  profile::WasteKind kind{};
  std::uint64_t verdicts = 0, wasted_weight = 0;
  double fraction = 0, margin = 1;
  bool knows_time = false;           // Otherwise findings are ranked by weight.
  std::vector<WastedPair> findings;  // The first `max_findings`, and none with too few verdicts.
  std::size_t all_findings = 0;
  std::vector<WastefulMethod> methods;  // Of those with the most waste of their own, by total.
};

// What the event's fraction counts: "not read by this thread before it overwrote them".
std::string_view describe(profile::WasteKind kind);

// Takes back the dead verdicts on stores that are meant for other threads, and counts them as
// `ordered-stores`. It needs the inlined frames.
void exclude_ordered_stores(profile::Profile& profile);

// Gives each waste event a sample for each wasted access, so that it folds like any other.
void sample_wasted_accesses(profile::Profile& profile);

// Counters weight a verdict by accesses. This gives it a time as well, where the profile has cpu
// samples: each compiled method's time is divided among its verdicts.
void estimate_times(profile::Profile& profile);

WasteReport find_waste(const profile::Profile& profile, const profile::Event& event);

}  // namespace jitsight::analysis
