#include "analysis/findings/sites.h"

#include <unordered_set>

#include "analysis/core/line_groups.h"

namespace jitsight::analysis {
namespace {

// Damage may have left a stack without its type.
std::string type_at(const profile::Profile& profile, PlaceId leaf) {
  const std::string& type = profile.method_of(profile.frames_of(leaf).front()).type;
  return type.empty() ? "[unknown]" : type;
}

Sites find_sites(const profile::Profile& profile, const profile::Event& event) {
  const std::vector<std::uint8_t> is_backtrace = find_backtraces(profile);
  const Blame blame(profile);
  SourcePaths paths(profile);
  LineGroups groups(blame, paths);
  Sites found;
  std::unordered_map<std::string, std::uint32_t> of_name;
  std::unordered_map<std::uint64_t, std::uint32_t> of_place;
  std::unordered_set<ThreadId> threads;
  for (profile::Sample sample : event.samples) {
    // A long wait counts in its first piece, which may lie before the file or the period.
    if (event.kind == SampleKind::lock_wait &&
        threads.insert(profile.threads[raw(sample.thread)].first_id).second)
      sample.count = std::max(sample.count, 1U);
    const PlaceId leaf = profile.stacks[raw(sample.stack)].place;
    const bool is_exception = event.unit == WeightUnit::bytes && !is_native_memory(event.kind) &&
                              is_backtrace[raw(sample.stack)];
    const auto [known, is_new] = of_place.try_emplace(pair_key(raw(leaf), is_exception));
    if (is_new) {
      const std::string name = is_exception ? "exception backtrace" : type_at(profile, leaf);
      known->second = of_name.try_emplace(name, found.types.size()).first->second;
      if (known->second == found.types.size()) found.types.push_back({name, 0, 0, 0});
    }
    groups.add(known->second, sample);
  }
  for (const LineGroups::Group& group : groups.ranked()) {
    TypeTotal& type = found.types[group.key.first];
    found.sites.push_back({{type.type, group.weight, group.count, group.samples}, group.where});
    type.weight += group.weight;
    type.count += group.count;
    type.samples += group.samples;
    found.count += group.count;
  }
  std::ranges::stable_sort(found.types, std::greater(), &TypeTotal::weight);
  return found;
}

}  // namespace

std::vector<std::uint8_t> find_backtraces(const profile::Profile& profile) {
  std::vector<std::uint8_t> places;
  for (const profile::Place& place : profile.places)
    places.push_back(profile.method_of(profile.frames[place.first_frame]).name ==
                     "java.lang.Throwable.fillInStackTrace");
  return profile::bits_of_stacks(profile, places);
}

std::vector<std::optional<Sites>> find_sites(const profile::Profile& profile) {
  std::vector<std::optional<Sites>> all;
  for (const profile::Event& event : profile.events) {
    all.push_back(event.has_types() ? std::optional(find_sites(profile, event)) : std::nullopt);
  }
  return all;
}

}  // namespace jitsight::analysis
