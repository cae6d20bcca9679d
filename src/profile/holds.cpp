#include "profile/holds.h"

#include <algorithm>
#include <unordered_map>

namespace jitsight::profile {

void add_holds(Event& wall, std::span<const recording::Hold> holds) {
  if (holds.empty()) return;
  std::unordered_map<ThreadId, std::vector<const Sample*>> of_thread;
  for (const Sample& sample : wall.samples) of_thread[sample.thread].push_back(&sample);
  for (auto& [thread, samples] : of_thread) std::ranges::stable_sort(samples, {}, &Sample::time);

  // A sample comes at or after the ticks that it stands for, and one tick's round takes a while.
  const Nanos round = std::min<Nanos>(wall.interval / 2, std::chrono::milliseconds(2));
  const auto sample_at = [&](ThreadId thread, Nanos time) -> const Sample* {
    const auto& samples = of_thread[thread];
    const auto found = std::ranges::lower_bound(samples, time - round, {}, &Sample::time);
    return thread == ThreadId{} || found == samples.end() ? nullptr : *found;
  };
  std::uint64_t total = 0;
  for (const recording::Hold& hold : holds) {
    const Sample* waiter = sample_at(hold.waiter, hold.time);
    if (!waiter || !waiter->state.on_monitor || (total += hold.weight) > max_total_weight) continue;
    const Sample* holder = sample_at(hold.holder, hold.time);
    wall.holds.push_back({hold.time, hold.weight, hold.waiter, waiter->stack,
                          holder ? *holder : Sample{}, waiter->span});
  }
}

}  // namespace jitsight::profile
