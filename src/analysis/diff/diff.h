// What changed between two profiles, and which of it is more than noise.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/core/report.h"
#include "analysis/diff/noise.h"

namespace jitsight::analysis {

struct MethodChange {
  bool is_significant() const { return self.is_significant() || total.is_significant(); }

  // The one that ranks it: that of --sort, unless only the other is significant.
  const Change& leading(SortBy sort) const;

  std::string method;  // The text of its label.
  Change self, total;
};

struct EventDiff {
  struct Side {
    std::size_t event = 0;    // An index in its report's events, summaries and wastes.
    double whole = 0;         // The weight that shares are of. For waste, that of all verdicts.
    double observations = 0;  // The number of equal samples that it is worth.
    std::size_t runs = 1;
    double seconds = 0;  // Of one run, on average. 0 if unknown.
  };

  // Under this many observations on a side, the noise of a share is over 20 points.
  static constexpr double least_observations = 100;
  bool has_too_few_samples() const {
    return std::min(before.observations, after.observations) < least_observations;
  }

  // For any part of the event that ends in a method, such as a box of a flame graph.
  Change judge(const std::string& method, double weight_before, double weight_after) const;

  std::string name;
  Side before, after;
  std::optional<Change> wasted;  // The fraction of a waste event.

  // Samples are given as the nanoseconds or the perf counts that they stand for. The waste and
  // object events have no total, since they choose for themselves how much they watch.
  std::optional<TotalChange> total;
  WeightUnit total_unit = WeightUnit::samples;
  bool total_regressed = false;  // It grew, and a longer recording does not explain that.

  // Those that grew, and then the rest. In each part the significant come first, largest first.
  std::vector<MethodChange> methods;

  bool warming_up = false;  // One of the JVMs was, and this event shows their speed.
  ShareNoise noise;
  std::unordered_map<std::string, double> unsteadiness;  // Noise over that of sampling, where > 1.
};

struct Diff {
  // The findings of the events that both sides have, with no like finding on the other side. One
  // near its rule's threshold comes and goes by chance, and is left out.
  std::vector<const Finding*> findings_that_came() const;
  std::vector<const Finding*> findings_that_went() const;

  Report before, after;
  std::vector<EventDiff> events;           // Those that both have.
  std::vector<profile::Warning> warnings;  // Of both reports, and of the comparison.
};

// Throws if the two have no event in common, or as `make_report` does.
Diff make_diff(profile::Profile before, profile::Profile after, const Request& request);

}  // namespace jitsight::analysis
