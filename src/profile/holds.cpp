#include "profile/holds.h"

#include <algorithm>
#include <unordered_map>

namespace jitsight::profile {

void add_holds(Event& event, std::span<const recording::Hold> holds) {
  if (holds.empty()) return;
  std::unordered_map<ThreadId, std::vector<const Sample*>> of_thread;
  for (const Sample& sample : event.samples) of_thread[sample.thread].push_back(&sample);
  for (auto& [thread, samples] : of_thread) std::ranges::stable_sort(samples, {}, &Sample::time);

  // A sample comes at or after the ticks that it stands for.
  const auto sample_at = [&](ThreadId thread, Nanos time) -> const Sample* {
    const auto& samples = of_thread[thread];
    const auto found = std::ranges::lower_bound(samples, time, {}, &Sample::time);
    return thread == ThreadId{} || found == samples.end() ? nullptr : *found;
  };
  const auto shows_holder = [&](const recording::Hold& hold, const Sample& sample) {
    // `lock` has a sample of the holder only if that was in a long wait too.
    if (event.kind == SampleKind::lock_wait) return sample.time == hold.time;
    return !hold.is_unconfirmed || sample.state.holds_lock;
  };
  std::uint64_t total = 0;
  for (const recording::Hold& hold : holds) {
    const Sample* waiter = sample_at(hold.waiter, hold.time);
    if (!waiter || !waiter->state.waiting || (total += hold.weight) > max_total_weight) continue;
    const Sample* holder = sample_at(hold.holder, hold.time);
    Hold& added = event.holds.emplace_back(
        Hold{hold.time, hold.weight, hold.waiter, waiter->stack, {}, waiter->span, waiter->state});
    if (holder && shows_holder(hold, *holder)) added.holder = *holder;
    added.is_certain = !hold.is_unconfirmed && added.holder.stack != StackId{};
  }
}

}  // namespace jitsight::profile
