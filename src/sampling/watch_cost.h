// What armed watchpoints cost one thread, apart from their traps. While any is armed, the processor
// runs string instructions a word at a time, and a context switch reloads the debug registers. So
// the kernel and `rep` instructions are exposed, and other code runs as before.
//
// A timer samples where the thread is. If the time in exposed code, for each unit of other time, is
// longer while armed than while not, the difference is the cost.
#pragma once

#include <algorithm>

#include "base/time.h"

namespace jitsight::sampling {

class WatchCost {
 public:
  static constexpr Nanos probe_interval = std::chrono::milliseconds(4);

  // Takes a stretch of the thread's CPU time, and returns how much of it the watchpoints caused.
  Nanos note(Nanos length, Nanos exposed, bool is_armed) noexcept {
    (is_armed ? armed_ : unarmed_).add(length, exposed);
    // The thread is held to the most that the samples so far allow.
    const Nanos at_most = is_armed ? part_of(exposed, excess(1 + noise())) : Nanos{};
    debt_ = std::max(debt_ + at_most - part_of(length, budget), -most_credit);
    return is_armed ? part_of(exposed, excess(1)) : Nanos{};
  }

  // Until enough time has gone by to pay for the cost.
  bool must_back_off() const { return debt_ > Nanos{}; }

  Nanos cpu_at_probe{};

 private:
  static constexpr double budget = 0.03;
  static constexpr Nanos most_credit = 6 * probe_interval;

  // In probes. Older ones fade, since a thread's work changes.
  struct Tally {
    void add(Nanos length, Nanos in_exposed) {
      constexpr double remembered = 1000;
      const double fade = exposed + other > remembered ? 0.5 : 1;
      exposed = fade * exposed + to_seconds(in_exposed) / to_seconds(probe_interval);
      other = fade * other + to_seconds(length - in_exposed) / to_seconds(probe_interval);
    }
    double odds() const { return exposed / (other + 1); }
    double variance() const { return 1 / (exposed + 1) + 1 / (other + 1); }

    double exposed = 0, other = 0;
  };

  static Nanos part_of(Nanos time, double share) {
    return Nanos(std::int64_t(double(time.count()) * share));
  }

  // The relative error of the ratio of the odds. Newton's method, as handlers link no libm.
  double noise() const {
    const double variance = armed_.variance() + unarmed_.variance();
    double root = 1;
    for (int i = 0; i < 6; ++i) root = (root + variance / root) / 2;
    return root;
  }

  // The share of the exposed time while armed that would not be there otherwise.
  double excess(double margin) const {
    const double armed = armed_.odds() * margin;
    return armed > unarmed_.odds() ? 1 - unarmed_.odds() / armed : 0;
  }

  Tally armed_, unarmed_;
  Nanos debt_ = -probe_interval;
};

}  // namespace jitsight::sampling
