#include "agent/events/alloc/growing_sites.h"

#include <utility>

namespace jitsight::agent {
namespace {

// Each cycle needs growth by a tenth, and waits a quarter of the time so far. So they are few.
bool has_grown(std::uint64_t before, std::uint64_t now) {
  constexpr std::uint64_t least_bytes = 4 << 20;
  return now >= least_bytes && now > before + before / 10;
}

}  // namespace

std::map<StackId, std::uint64_t> GrowingSites::bytes_by_site(Nanos made_before) const {
  std::map<StackId, std::uint64_t> bytes;
  for (const TrackedObject& object : objects_.objects()) {
    if (object.made_at < made_before)
      bytes[object.sample.stack] += objects_.estimate(object).weight;
  }
  return bytes;
}

std::unordered_set<std::uint32_t> GrowingSites::tracked_serials() const {
  std::unordered_set<std::uint32_t> serials;
  for (const TrackedObject& object : objects_.objects()) serials.insert(object.serial);
  return serials;
}

bool GrowingSites::wants_cycle(Nanos collected_at) {
  const Nanos time = now();
  if (time < next_look_) return false;
  next_look_ = time + (time - start_) / 16;
  return has_growth(collected_at);
}

bool GrowingSites::has_growth(Nanos collected_at) const {
  for (const auto& [stack, bytes] : bytes_by_site(collected_at)) {
    const auto site = sites_.find(stack);
    if (site == sites_.end() ? has_grown(0, bytes)
                             : !site->second.turns_over && has_grown(site->second.bytes, bytes))
      return true;
  }
  return false;
}

void GrowingSites::note_cycle(Nanos time) {
  last_cycle_ = time;
  next_look_ = time + (time - start_) / 4;
  const auto serials = tracked_serials();
  std::map<StackId, std::uint64_t> died;
  for (const Held& held : std::exchange(held_, {})) {
    if (!serials.contains(held.serial)) died[held.sample.stack] += held.sample.weight;
  }
  for (const auto& [stack, bytes] : died) {
    // Thinning drops objects too.
    if (!objects_.was_thinned() && 10 * bytes > sites_[stack].bytes)
      sites_[stack].turns_over = true;
  }
  std::unordered_set<StackId> growing;
  for (const auto& [stack, bytes] : bytes_by_site(time)) {
    if (!sites_.contains(stack) && !has_grown(0, bytes)) continue;
    Site& site = sites_[stack];
    if (!site.turns_over && bytes > std::exchange(site.bytes, bytes)) growing.insert(stack);
  }
  for (const TrackedObject& object : objects_.objects()) {
    if (object.made_at < time && growing.contains(object.sample.stack))
      held_.push_back({object.serial, objects_.estimate(object)});
  }
}

std::vector<recording::Sample> GrowingSites::lost_at_exit() const {
  std::vector<recording::Sample> samples;
  if (2 * last_cycle() < now() - start_) return samples;
  // A site that has kept most of its objects was not held by local variables. Some young ones may
  // outlive the cycle even so, through an old holder that is not yet known to be dead.
  auto left = bytes_by_site(last_cycle_);
  const auto serials = tracked_serials();
  for (const Held& held : held_) {
    if (2 * left[held.sample.stack] < sites_.at(held.sample.stack).bytes &&
        !serials.contains(held.serial)) {
      samples.push_back(held.sample);
    }
  }
  return samples;
}

}  // namespace jitsight::agent
