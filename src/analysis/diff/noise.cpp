#include "analysis/diff/noise.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/core/statistics.h"

namespace jitsight::analysis {
namespace {

// The chance of any false alarm among an event's self shares, and as much among its totals.
constexpr double false_alarm_chance = 0.01;

// No smaller change of a share is significant: two JVMs that run one program differ by this much.
constexpr double least_significant_change = 0.005, least_change_in_warm_up = 0.02;

// The same for a total. One run does not show how fast the machine is at other times.
constexpr double least_total_change = 0.05, least_total_change_of_one_run = 0.25;

}  // namespace

ShareNoise::ShareNoise(const Shares& before, const Shares& after,
                       const std::vector<SharePair>& self, const std::vector<SharePair>& total,
                       bool warming_up)
    : before_{before.observations, double(before.runs.size()), before.application},
      after_{after.observations, double(after.runs.size()), after.application},
      warming_up_(warming_up) {
  // A chain of callers has one share, and is one comparison.
  std::set<std::pair<long, long>> seen;
  double sum = 0;
  for (const SharePair& pair : total) {
    if (seen.emplace(std::lround(200 * pair.before.value), std::lround(200 * pair.after.value))
            .second)
      sum += pair.larger();
  }
  sum_of_totals_ = std::max(1.0, sum);
  for (const SharePair& pair : self) {
    if (!is_applications(pair)) continue;
    unsettled_growth_ +=
        pair.after.unsettled / after_.application - pair.before.unsettled / before_.application;
  }
  scatter_ = std::max(scatter_of(self), scatter_of(total));
}

bool ShareNoise::is_applications(const SharePair& pair) const {
  const auto fits = [](const Share& share) { return share.of_application || share.value == 0; };
  return before_.application > 0 && after_.application > 0 && fits(pair.before) && fits(pair.after);
}

// The part of its change that it shares with all of the application.
double ShareNoise::shift_of(const SharePair& pair) const {
  if (!is_applications(pair)) return 0;
  return (pair.before.value / before_.application + pair.after.value / after_.application) / 2 *
         (after_.application - before_.application);
}

double ShareNoise::standard_error(const SharePair& pair) const {
  const bool is_part = is_applications(pair);
  const auto estimate_of = [&](const Share& share) -> Estimate {
    return is_part ? share.of_application.value_or(Estimate{}) : Estimate(share);
  };
  const Estimate before = estimate_of(pair.before), after = estimate_of(pair.after);
  const double m = before_.observations * (is_part ? before_.application : 1),
               n = after_.observations * (is_part ? after_.application : 1);
  const double pooled = (before.value * m + after.value * n) / (m + n);
  // The largest of three: that of its own share, of the pooled share, and what it showed over time.
  const auto sampling = [&](const Estimate& share, double count) {
    const double spread = std::max(share.value * (1 - share.value), pooled * (1 - pooled));
    return std::max(spread / count, share.variance);
  };
  // A few runs give a rough spread, so the two sides share theirs.
  const double spread =
      (before.spread * before_.runs + after.spread * after_.runs) / (before_.runs + after_.runs);
  return (is_part ? (before_.application + after_.application) / 2 : 1) *
         std::sqrt(sampling(before, m) + sampling(after, n) +
                   spread * (1 / before_.runs + 1 / after_.runs));
}

// Two runs differ by more than their samples show, in what was compiled when, and how. Most
// methods are untouched by any one edit, so their scatter measures that. They all shift alike when
// another method grows, which is no scatter.
double ShareNoise::scatter_of(const std::vector<SharePair>& pairs) const {
  constexpr std::size_t least_methods = 20;
  constexpr double least_samples = 10, normal_upper_quartile = 1.15;
  std::vector<SharePair> sampled;
  std::ranges::copy_if(pairs, std::back_inserter(sampled), [&](const SharePair& pair) {
    return pair.before.value * before_.observations >= least_samples &&
           pair.after.value * after_.observations >= least_samples && standard_error(pair) > 0;
  });
  if (sampled.size() < least_methods) return 1;
  std::vector<double> ratios, errors;
  for (const SharePair& pair : sampled) ratios.push_back(pair.after.value / pair.before.value);
  const double shift = quantile(ratios, 0.5);
  for (const SharePair& pair : sampled) {
    errors.push_back(std::abs(pair.after.value - shift * pair.before.value) / standard_error(pair));
  }
  return std::max(1.0, quantile(errors, 0.75) / normal_upper_quartile);
}

Change ShareNoise::judge(const SharePair& pair, double sum_of_family) const {
  Change change{pair.before.value, pair.after.value};
  if (before_.observations == 0 || after_.observations == 0) return change;
  // Bonferroni's correction, in which a method's part of the chance is as large as its share.
  const double threshold = standard_errors_for(
      false_alarm_chance * std::max(pair.larger(), least_significant_change) / sum_of_family);
  const double half_a_sample = 0.5 / before_.observations + 0.5 / after_.observations;
  double noise = threshold * scatter_ * standard_error(pair) + half_a_sample;
  noise += change.size() > 0 ? shift_of(pair) : -shift_of(pair);
  if (warming_up_) {
    // Which method the compilers reach when is chance, and so is the time that it spends waiting.
    const double unsettled = pair.after.unsettled - pair.before.unsettled;
    noise += std::max(0.0, change.size() > 0 ? unsettled : -unsettled);
    // The longer others wait, the less of the run is left for this one.
    noise +=
        pair.larger() * std::max(0.0, change.size() > 0 ? -unsettled_growth_ : unsettled_growth_);
    noise = std::max(noise, least_change_in_warm_up);
  }
  change.noise = std::clamp(noise, least_significant_change, 1.0);
  return change;
}

TotalChange judge_totals(const Shares& before, const std::vector<double>& amounts_before,
                         const Shares& after, const std::vector<double>& amounts_after) {
  // Of the mean's logarithm. A side with no samples counts as one that had a single sample.
  const auto variance = [](const Shares& side, const std::vector<double>& amounts) {
    const double level = mean(amounts), sampling = 1 / std::max(1.0, side.observations);
    if (level == 0) return sampling;
    return std::max(sampling, sample_variance(amounts) / (level * level) / double(amounts.size()));
  };
  const std::size_t fewest = std::min(amounts_before.size(), amounts_after.size());
  // About Student's t at 1%, for the few degrees of freedom that some runs give.
  const double freedom = double(amounts_before.size() + amounts_after.size()) - 2;
  const double threshold = freedom == 0 ? 3 : 2.6 + 8 / freedom;
  const double error = std::sqrt(variance(before, amounts_before) + variance(after, amounts_after));
  return {mean(amounts_before), mean(amounts_after),
          std::max(std::expm1(std::min(threshold * error, 10.0)),
                   fewest > 1 ? least_total_change : least_total_change_of_one_run)};
}

}  // namespace jitsight::analysis
