// Each set is the keys of a ConcurrentHashMap. A virtual thread's hash is its id, so neighbours are
// alike. Each run of bins therefore gives one, and each run starts somewhere else.
#include "agent/events/virtual/thread_sets.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "agent/signal/random.h"

namespace jitsight::agent {
namespace {

// These bound the work on objects that change while they are read.
constexpr int most_links = 64;
constexpr std::uint32_t most_weight = 1 << 24;

}  // namespace

void ThreadSets::add_set(Address set, std::uint32_t weight) {
  const Address map = heap_.reference(set, "map");
  if (size_of(map) > 0) maps_.push_back({map, weight});
}

void ThreadSets::add_containers(Address registry) {
  constexpr std::size_t most_containers = 128;
  std::vector<Picked> references;
  pick_from({heap_.reference(registry, "map"), 1}, most_containers, references);
  for (const auto [reference, weight] : references) {
    const Address container = heap_.reference(reference, "referent");
    add_set(heap_.reference(container, "threads"), weight);
    add_set(heap_.reference(container, "virtualThreads"), weight);
  }
}

void ThreadSets::add_scopes_of(Picked thread) {
  Address scope = heap_.reference(thread.object, "headStackableScopes");
  for (int i = 0; i < most_links && scope; ++i, scope = heap_.reference(scope, "previous"))
    add_set(heap_.reference(heap_.reference(scope, "flock"), "threads"), thread.weight);
}

std::vector<ThreadSets::Picked> ThreadSets::pick(std::size_t budget) {
  std::vector<Picked> threads;
  for (std::size_t left = budget; !maps_.empty() && threads.size() < 4 * budget;
       left = std::max(left / 2, std::size_t{1})) {
    const std::size_t first = threads.size();
    const std::vector<Picked> maps = std::exchange(maps_, {});
    for (const Picked map : maps)
      pick_from(map, std::max(left / maps.size(), std::size_t{1}), threads);
    for (std::size_t i = first; i < threads.size(); ++i) {
      if (is_virtual(heap_, threads[i].object)) add_scopes_of(threads[i]);
    }
  }
  return threads;
}

std::uint64_t ThreadSets::size_of(Address map) {
  constexpr std::uint32_t most_cells = 1024;
  auto size = heap_.value<std::int64_t>(map, "baseCount");
  const auto cells = heap_.array(heap_.reference(map, "counterCells"));
  for (std::uint32_t i = 0; i < std::min(cells.length, most_cells); ++i)
    size += heap_.value<std::int64_t>(heap_.element(cells, i), "value");
  return std::max<std::int64_t>(size, 0);
}

// A table never shrinks, so most of its bins may be empty.
void ThreadSets::pick_from(Picked map, std::size_t budget, std::vector<Picked>& keys) {
  constexpr std::uint64_t bins_for_each_key = 16, least_bins = 1024;
  const auto table = heap_.array(heap_.reference(map.object, "table"));
  if (!std::has_single_bit(table.length)) return;
  const std::uint64_t size =
      std::min<std::uint64_t>(size_of(map.object), 2 * std::uint64_t{table.length});
  const std::uint64_t stride = std::min<std::uint64_t>(
      table.length,
      std::bit_ceil(std::max((size + budget - 1) / budget,
                             table.length / std::max(bins_for_each_key * budget, least_bins))));
  const auto weight = std::uint32_t(std::min<std::uint64_t>(stride * map.weight, most_weight));
  sampling::Random starts{0};
  for (std::uint64_t run = 0; run < table.length; run += stride)
    add_bin(table, run + (starts.below(stride) + round_) % stride, weight, keys);
}

void ThreadSets::add_bin(hotspot::ObjectReader::Array table, std::uint64_t index,
                         std::uint32_t weight, std::vector<Picked>& keys) {
  constexpr std::int32_t moved = -1, tree = -2;
  Address node = heap_.element(table, index);
  const auto hash = heap_.value<std::int32_t>(node, "hash");
  if (hash == moved) {
    const auto larger = heap_.array(heap_.reference(node, "nextTable"));
    if (larger.length != 2 * table.length) return;
    add_bin(larger, index, weight, keys);
    return add_bin(larger, index + table.length, weight, keys);
  }
  if (hash == tree) node = heap_.reference(node, "first");
  for (int i = 0; i < most_links && node; ++i, node = heap_.reference(node, "next"))
    keys.push_back({heap_.reference(node, "key"), weight});
}

}  // namespace jitsight::agent
