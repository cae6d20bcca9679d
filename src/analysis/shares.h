// The share of each method in one event, and how far sampling alone may have moved it.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/report.h"

namespace jitsight::analysis {

struct Share {
  double value = 0;
  double variance = 0;   // From how it varied over the recording. 0 if the samples have no times.
  double unsettled = 0;  // The part of `value` that is running, but not in fully compiled code.

  // The variance of `value` from run to run, beyond sampling. Of one run, it is how far the share
  // drifted between long slices, where it did not just step to another phase.
  double spread = 0;
};

// One recording, or the files of one series.
struct Run {
  double weight = 0, seconds = 0;
};

struct Shares {
  double whole = 0;         // The weight that shares are of. For waste, that of all verdicts.
  double observations = 0;  // The number of equal samples that `whole` is worth.
  std::vector<Run> runs;
  Share all;  // Of the samples together: 1, or the wasted fraction.

  // By label. Under --callers, `self` is as the direct caller, and `total` as any caller.
  std::vector<Share> self, total;
};

std::size_t count_runs(const profile::Profile& profile);

Shares measure_shares(const Report& report, std::size_t event_index);

}  // namespace jitsight::analysis
