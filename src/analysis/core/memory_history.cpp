#include "analysis/core/memory_history.h"

#include <algorithm>

namespace jitsight::analysis {

std::vector<recording::MemoryUse> memory_history(const profile::Profile& profile) {
  std::vector<recording::MemoryUse> history;
  if (std::ranges::none_of(profile.events, is_native_memory, &profile::Event::kind)) return history;
  const profile::Source& last = profile.sources.back();
  for (const profile::Source& source : profile.sources) {
    const bool is_of_series = source.process.series_started_at != Nanos{} &&
                              source.process.pid == last.process.pid &&
                              source.process.series_started_at == last.process.series_started_at;
    if (&source == &last || is_of_series)
      history.insert(history.end(), source.memory.begin(), source.memory.end());
  }
  std::ranges::stable_sort(history, {}, &recording::MemoryUse::time);
  return history;
}

std::vector<recording::MemoryUse> thinned(const std::vector<recording::MemoryUse>& history,
                                          std::size_t most) {
  if (history.size() <= most) return history;
  std::vector<recording::MemoryUse> some;
  for (std::size_t i = 0; i < most; ++i)
    some.push_back(history[i * (history.size() - 1) / (most - 1)]);
  return some;
}

}  // namespace jitsight::analysis
