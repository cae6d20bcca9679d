// The share of each method in one event, and how far sampling alone may have moved it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/core/report.h"

namespace jitsight::analysis {

struct Estimate {
  double value = 0;
  double variance = 0;  // From how it varied over the recording. 0 if the samples have no times.

  // The variance of `value` from run to run, beyond sampling. Of one run, it is how far the share
  // drifted between long slices, where it did not just step to another phase.
  double spread = 0;
};

struct Share : Estimate {
  double unsettled = 0;  // The part of `value` that is running, but not in fully compiled code.

  // Its share of the application's threads, if it is theirs alone. That varies far less, since the
  // JIT and the collector take another part of each run.
  std::optional<Estimate> of_application{};
};

// One recording, or the files of one series.
struct Run {
  double weight = 0, seconds = 0;
};

struct Shares {
  double whole = 0;         // The weight that shares are of. For waste, that of all verdicts.
  double observations = 0;  // The number of equal samples that `whole` is worth.
  double application = 0;   // The share of the application's threads.
  std::vector<Run> runs;
  Share all;  // Of the samples together: 1, or the wasted fraction.

  // By label. Under --callers, `self` is as the direct caller, and `total` as any caller.
  std::vector<Share> self, total;
};

std::size_t count_runs(const profile::Profile& profile);

Shares measure_shares(const Report& report, std::size_t event_index);

}  // namespace jitsight::analysis
