#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace jitsight::analysis {

// `values` must not be empty, and `part` is below 1.
inline double quantile(std::vector<double> values, double part) {
  std::ranges::sort(values);
  return values[std::size_t(part * double(values.size()))];
}

inline double mean(const std::vector<double>& values) {
  return values.empty() ? 0 : std::reduce(values.begin(), values.end()) / double(values.size());
}

// 0 for fewer than two values.
inline double sample_variance(const std::vector<double>& values) {
  const double middle = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - middle) * (value - middle);
  return values.size() < 2 ? 0 : squares / double(values.size() - 1);
}

// The number of standard errors that a normal variable exceeds, either way, with this chance.
inline double standard_errors_for(double chance) {
  double low = 0, high = 10;
  while (high - low > 0.005) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::sqrt(2.0)) > chance ? low : high) = middle;
  }
  return high;
}

}  // namespace jitsight::analysis
