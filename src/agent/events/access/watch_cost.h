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

  // Takes a stretch of the thread's CPU time, and returns how the estimate of the total has
  // changed.
  Nanos note(Nanos length, Nanos exposed, bool is_armed) noexcept {
    Tally& tally = is_armed ? armed_ : unarmed_;
    if (armed_.all() + unarmed_.all() > remembered_probes) armed_.fade(), unarmed_.fade();
    const Nanos before = estimate();
    tally.exposed += to_seconds(exposed) / to_seconds(probe_interval);
    tally.other += to_seconds(length - exposed) / to_seconds(probe_interval);
    // What was charged earlier is corrected too, as the estimate gets better.
    const Nanos change = estimate() - before;
    debt_ = std::max(debt_ + change - part_of(length, budget), -most_credit);
    // The more that could be lost, the more probes must be unarmed, to compare with. They come in
    // runs, since each break ends the watches.
    lacks_comparison_ = armed_.exposed > budget * armed_.all() &&
                        unarmed_.all() * (lacks_comparison_ ? 2 : 3) < armed_.exposed;
    return change;
  }

  // Lets the thread start as if it had run for long without any cost.
  void give_credit() { debt_ = -most_credit; }

  // Until enough time has gone by to pay for the cost.
  bool must_back_off() const { return debt_ > Nanos{} || lacks_comparison_; }

  Nanos cpu_at_probe{};

 private:
  static constexpr double budget = 0.04, remembered_probes = 2000;
  static constexpr Nanos most_credit = 10 * probe_interval;

  // In probes. Older ones fade, since a thread's work changes.
  struct Tally {
    void fade() { exposed /= 2, other /= 2; }
    double all() const { return exposed + other; }
    double odds() const { return exposed / (other + 1); }

    double exposed = 0, other = 0;
  };

  static Nanos part_of(Nanos time, double share) {
    return Nanos(std::int64_t(double(time.count()) * share));
  }

  // The share of the exposed time while armed that would not be there otherwise is 1 less the ratio
  // of the odds. With no exposed probe while unarmed, all of it counts, so the thread backs off and
  // gets some.
  Nanos estimate() const {
    const double excess = armed_.odds() > unarmed_.odds() ? 1 - unarmed_.odds() / armed_.odds() : 0;
    return part_of(probe_interval, armed_.exposed * excess);
  }

  Tally armed_, unarmed_;
  Nanos debt_ = -probe_interval;
  bool lacks_comparison_ = false;
};

}  // namespace jitsight::sampling
