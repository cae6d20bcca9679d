#include "agent/events/native_memory/live_blocks.h"

#include <algorithm>

namespace jitsight::agent {

LiveBlocks::Entry LiveBlocks::entry_of(const recording::Sample& sample, std::uint64_t bytes) {
  constexpr std::uint32_t keys = 1 << 30;
  const auto weight = double(sample.weight);
  return {sample, bytes, weight, weight * keys / (random_.below(keys) + 1)};
}

void LiveBlocks::add_block(Address block, const recording::Sample& sample) {
  if (!table_.holds(block)) return;
  blocks_.insert_or_assign(block, entry_of(sample, 0));
  keep_capacity();
}

void LiveBlocks::add_mapping(AddressRange pages, const recording::Sample& sample) {
  unmap(pages, Nanos::max());
  mappings_.emplace(pages.begin, entry_of(sample, pages.end - pages.begin));
  keep_capacity();
}

void LiveBlocks::unmap(AddressRange pages, Nanos time) {
  auto next = mappings_.upper_bound(pages.begin);
  if (next != mappings_.begin()) --next;
  while (next != mappings_.end() && next->first < pages.end) {
    const Address start = next->first, end{start.value + next->second.bytes};
    if (end <= pages.begin || next->second.sample.time > time) {
      ++next;
      continue;
    }
    const Entry whole = next->second;
    next = mappings_.erase(next);
    for (const AddressRange rest : {AddressRange{start, pages.begin}, {pages.end, end}}) {
      if (rest.begin >= rest.end) continue;
      Entry& part = mappings_[rest.begin] = whole;
      part.bytes = rest.end - rest.begin;
      part.sample.weight =
          std::uint64_t(double(whole.sample.weight) * double(part.bytes) / double(whole.bytes));
    }
  }
  keep_capacity();
}

void LiveBlocks::drop_freed() {
  std::erase_if(blocks_, [&](const auto& entry) {
    // Its address may have been sampled again by now, and is then merely not followed.
    if (entry.second.priority <= least_priority_) table_.remove(entry.first);
    return !table_.holds(entry.first);
  });
  std::erase_if(mappings_,
                [&](const auto& entry) { return entry.second.priority <= least_priority_; });
}

// Priority sampling, as in LiveObjects::thin.
void LiveBlocks::keep_capacity() {
  const auto size = [&] { return blocks_.size() + mappings_.size(); };
  if (size() < sweep_at_) return;
  drop_freed();
  if (size() > capacity_ * 7 / 8) {
    std::vector<double> priorities;
    for (const auto* entries : {&blocks_, &mappings_}) {
      for (const auto& [start, entry] : *entries) priorities.push_back(entry.priority);
    }
    const auto first_dropped = priorities.begin() + std::ptrdiff_t(capacity_ * 3 / 4);
    std::ranges::nth_element(priorities, first_dropped, std::greater());
    least_priority_ = *first_dropped;
    drop_freed();
  }
  sweep_at_ = size() + capacity_ / 8;
}

std::vector<recording::Sample> LiveBlocks::estimates() {
  drop_freed();
  std::vector<recording::Sample> samples;
  for (const auto* entries : {&blocks_, &mappings_}) {
    for (const auto& [start, entry] : *entries) {
      const double scale = std::max(least_priority_ / entry.first_weight, 1.0);
      recording::Sample& sample = samples.emplace_back(entry.sample);
      sample.weight = std::uint64_t(scale * double(sample.weight));
      const double rounding = random_.below(1000) / 1000.0;
      sample.count = std::uint32_t(std::min(scale * sample.count + rounding, double(UINT32_MAX)));
    }
  }
  std::ranges::sort(samples, {}, &recording::Sample::time);
  return samples;
}

}  // namespace jitsight::agent
