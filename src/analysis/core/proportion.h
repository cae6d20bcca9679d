#pragma once

namespace jitsight::analysis {

// The share of some outcome among observations of unequal weight.
class Proportion {
 public:
  void add(double weight, bool hit);

  double value() const;

  // The 95% interval lies within this of `value`. It is 1 with no observations.
  double margin() const;

 private:
  double hits_ = 0, misses_ = 0, squared_hits_ = 0, squared_misses_ = 0;
};

}  // namespace jitsight::analysis
