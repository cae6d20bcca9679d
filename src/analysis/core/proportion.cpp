#include "analysis/core/proportion.h"

#include <algorithm>
#include <cmath>

namespace jitsight::analysis {

void Proportion::add(double weight, bool hit) {
  (hit ? hits_ : misses_) += weight;
  (hit ? squared_hits_ : squared_misses_) += weight * weight;
}

double Proportion::value() const { return hits_ == 0 ? 0 : hits_ / (hits_ + misses_); }

// Wilson's interval, which keeps a width at 0 and 1, for the number of equal observations that
// these are worth. Kish's number assumes that weight and outcome are unrelated. Distant pairs are
// both heavy and alike, so the number that the ratio's own variance gives can be smaller.
double Proportion::margin() const {
  const double all = hits_ + misses_, p = value(), q = 1 - p;
  if (all == 0) return 1;
  double n = all * all / (squared_hits_ + squared_misses_);
  const double variance = (squared_hits_ * q * q + squared_misses_ * p * p) / (all * all);
  if (variance > 0) n = std::min(n, p * q / variance);

  constexpr double z = 1.96;
  const double centre = (p + z * z / (2 * n)) / (1 + z * z / n);
  const double half = z * std::sqrt(p * q / n + z * z / (4 * n * n)) / (1 + z * z / n);
  return std::abs(centre - p) + half;
}

}  // namespace jitsight::analysis
