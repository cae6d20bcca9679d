#include "agent/events/access/sampled_objects.h"

#include <cstdlib>
#include <tuple>

namespace jitsight::sampling {
namespace {

// Each costs a read that may miss the cache.
constexpr int most_candidates = 1024;

// Arrays are alike if their sizes are within one power of two.
std::uint8_t tag_of(Address klass, std::uint64_t bytes) {
  return 1 + (scatter(klass.value + std::bit_width(bytes)) >> 32) % 255;
}

std::uint64_t key_of(UseKey use, SiteKey site) { return scatter(raw(use)) ^ raw(site); }

}  // namespace

void SampledObjects::set_tag(std::size_t set, int way, std::uint8_t tag) noexcept {
  const int shift = 8 * way;
  tags_[set] &= ~(std::uint64_t{0xff} << shift);
  tags_[set] |= std::uint64_t{tag} << shift;
}

// A full set gives up its smallest object, which is the least likely to be met itself.
void SampledObjects::add(Address handle, const hotspot::Object& object, SiteKey site) noexcept {
  const std::size_t set = set_of(handle);
  Entry* entry = std::ranges::min_element(
      entries_[set], {}, [](const Entry& e) { return e.handle.load() ? e.bytes.load() : 0; });
  if (entry->handle.exchange(being_changed) == being_changed) return;
  entry->klass = object.klass;
  entry->bytes = object.bytes;
  entry->site = site;
  set_tag(set, int(entry - entries_[set].data()), tag_of(object.klass, object.bytes));
  entry->handle = handle;
}

void SampledObjects::remove(Address handle) noexcept {
  const std::size_t set = set_of(handle);
  for (int way = 0; way < ways; ++way) {
    Address expected = handle;
    if (!entries_[set][way].handle.compare_exchange_strong(expected, being_changed)) continue;
    set_tag(set, way, 0);
    entries_[set][way].handle = Address{};
  }
}

template <typename Use>
void SampledObjects::for_each_like(const hotspot::Object& object, Use use) noexcept {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t wanted = ones * tag_of(object.klass, object.bytes);
  int left = most_candidates;
  for (std::size_t set = 0; set < tags_.size() && left > 0; ++set) {
    const std::uint64_t differences = tags_[set].load(std::memory_order_relaxed) ^ wanted;
    // The top bit of each byte that is zero, and of a few others.
    for (auto same = (differences - ones) & ~differences & ones << 7; same != 0; same &= same - 1) {
      const Entry& entry = entries_[set][std::countr_zero(same) / 8];
      const Address handle = entry.handle;
      const std::uint64_t bytes = entry.bytes;
      const SiteKey site = entry.site;
      if (handle <= being_changed || entry.klass.load() != object.klass ||
          std::bit_width(bytes) != std::bit_width(object.bytes) || entry.handle.load() != handle)
        continue;
      use(handle, bytes, site);
      --left;
    }
  }
}

// Objects that are made together lie together, and collectors mostly keep them so. So the nearest
// sampled object of the same class and size is the best guess.
SampledObjects::Origin SampledObjects::origin_of(const Memory& memory,
                                                 const hotspot::Objects& objects,
                                                 const hotspot::Object& object, UseKey use,
                                                 Random& random) noexcept {
  const auto busiest = tallies_.find(raw(use));
  Origin origin;
  std::tuple<bool, bool, std::int64_t> best;  // Is untouched, has another size, distance.
  std::uint32_t candidates = 0;
  bool sites_differ = false;
  // Probes mostly test the site that gets the credit, and the rest give any other its chance.
  const bool probes_best = random.below(4) != 0;
  for_each_like(object, [&](Address handle, std::uint64_t bytes, SiteKey site) {
    const auto [address, is_current] = objects.referent(memory, handle);
    if (!address || origin.evidence == SiteEvidence::observed) return;
    const std::int64_t distance = objects.distance(address, object.start);
    if (distance == 0 && is_current) return void(origin = {site, SiteEvidence::observed});

    sites_differ |= origin.site != SiteKey{} && origin.site != site;
    const std::tuple rank(busiest && is_untouched(use, site, *busiest), bytes != object.bytes,
                          std::abs(distance));
    const bool is_best = origin.site == SiteKey{} || rank < best;
    if (is_best) {
      best = rank;
      origin.site = site;
      origin.evidence = SiteEvidence::inferred;
    }
    if (is_current && (probes_best ? is_best : random.below(++candidates) == 0)) {
      origin.rival_site = site;
      origin.rival = address;
    }
  });
  if (!sites_differ) origin.rival = {};
  return origin;
}

bool SampledObjects::is_frequent(UseKey use) noexcept {
  latest_uses_[uses_++ % latest_uses_.size()] = use;
  return 4 * std::size_t(std::ranges::count_if(latest_uses_,
                                               [&](const auto& latest) { return latest == use; })) >
         latest_uses_.size();
}

// Its probes would have had several hits at the rate of the busiest site, and had under a tenth.
bool SampledObjects::is_untouched(UseKey use, SiteKey site, const Tally& best) noexcept {
  constexpr double least_expected = 4;
  const auto tally = tallies_.find(key_of(use, site));
  const double expected = tally ? double(tally->ticks) * best.hits / best.ticks : 0;
  return expected >= least_expected && 10 * tally->hits < expected;
}

void SampledObjects::note_probe(const Probe& probe, std::uint32_t ticks, bool was_hit) noexcept {
  constexpr std::uint32_t least_hits = 3, longest_memory = 4096;
  const std::uint64_t key = key_of(probe.use, probe.site);
  Tally tally = tallies_.find(key).value_or(Tally{probe.site, 0, 0});
  tally.hits += was_hit;
  tally.ticks += ticks;
  if (tally.ticks > longest_memory) tally = {probe.site, tally.hits / 2, tally.ticks / 2};
  tallies_.put(key, tally);

  const auto best = tallies_.find(raw(probe.use));
  const bool is_busier =
      !best || std::uint64_t{tally.hits} * best->ticks > std::uint64_t{best->hits} * tally.ticks;
  if ((best && best->site == probe.site) || (tally.hits >= least_hits && is_busier))
    tallies_.put(raw(probe.use), tally);
}

}  // namespace jitsight::sampling
