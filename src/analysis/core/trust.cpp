#include "analysis/core/trust.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/core/summary.h"

namespace jitsight::analysis {
namespace {

using profile::Profile;
using profile::Trust;

// For each stack, its least certain place, and of several such the innermost.
std::vector<PlaceId> weakest_places(const Profile& profile) {
  // Apart from the places, which are too large to stay in the cache.
  std::vector<Trust> trusts;
  for (const profile::Place& place : profile.places) trusts.push_back(place.trust);
  const auto trust_of = [&](PlaceId place) { return trusts[raw(place)]; };
  std::vector<PlaceId> weakest(profile.stacks.size());
  for (std::size_t i = 1; i < weakest.size(); ++i) {
    const auto [parent, place] = profile.stacks[i];
    const bool inherits = parent != StackId{} && trust_of(weakest[raw(parent)]) > trust_of(place);
    weakest[i] = inherits ? weakest[raw(parent)] : place;
  }
  return weakest;
}

// Those of one name count as one, and sets that differ only in order are equal.
std::vector<MethodId> distinct(const Profile& profile, std::vector<MethodId> methods) {
  const auto name = [&](MethodId id) -> const std::string& {
    return profile.methods[raw(id)].name;
  };
  std::ranges::sort(methods, {}, name);
  const auto is_namesake = [&](MethodId one, MethodId other) { return name(one) == name(other); };
  methods.erase(std::unique(methods.begin(), methods.end(), is_namesake), methods.end());
  return methods;
}

}  // namespace

TrustSummary judge_trust(const Profile& profile, const profile::Event& event,
                         const Labels& labels) {
  TrustSummary summary;
  if (event.samples.empty()) return summary;
  const std::vector<PlaceId> weakest = weakest_places(profile);
  std::vector<std::uint64_t> weights(profile.places.size());
  for (const profile::Sample& sample : event.samples) {
    weights[raw(weakest[raw(sample.stack)])] += sample.weight;
    const profile::Place& leaf = profile.places[raw(profile.stacks[raw(sample.stack)].place)];
    if (leaf.is_compiled()) summary.compiled[raw(leaf.trust)] += sample.weight;
  }

  const auto label_of = [&](const profile::Place& place) {
    return labels.frames[labels.of_frame[place.first_frame + place.frame_count - 1]].label;
  };
  summary.methods.resize(labels.texts.size());
  std::map<std::pair<LabelId, LabelId>, std::uint64_t> repairs;
  std::map<std::pair<LabelId, std::vector<MethodId>>, std::uint64_t> doubts;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const profile::Place& place = profile.places[i];
    const LabelId label = label_of(place);
    summary.all[raw(place.trust)] += weights[i];
    summary.methods[raw(label)][raw(place.trust)] += weights[i];
    if (place.trust == Trust::reported && place.code == 0) summary.unchecked += weights[i];
    if (place.trust == Trust::repaired && place.original) {
      const profile::Place& original = profile.places[raw(*place.original)];
      const MethodId said = profile.frames_of(*place.original).back().method;
      if (said != profile.frames_of(PlaceId(i)).back().method) {
        repairs[{label_of(original), label}] += weights[i];
      }
    } else if (place.trust == Trust::doubtful) {
      const auto found = profile.candidates.find(PlaceId(i));
      const bool has_any = found != profile.candidates.end();
      doubts[{label, has_any ? distinct(profile, found->second) : std::vector<MethodId>()}] +=
          weights[i];
    }
  }
  for (const auto& [move, weight] : repairs)
    summary.repairs.push_back({move.first, move.second, weight});
  for (const auto& [key, weight] : doubts)
    summary.doubts.push_back({key.first, key.second, weight});
  std::ranges::stable_sort(summary.repairs, std::greater(), &Repair::weight);
  std::ranges::stable_sort(summary.doubts, std::greater(), &Doubt::weight);
  return summary;
}

std::string why_code_is_missing(const Profile& profile) {
  std::string causes;
  if (const std::uint64_t count = profile::total_cost(profile.sources).discarded_codes) {
    causes += fmt::format(
        " The JVM discarded {} of the sampled compilations before they could be copied, as it does "
        "when a class is redefined or unloaded, or a method is deoptimized.",
        count);
  }
  if (std::ranges::count(profile.warnings, "left-out", &profile::Warning::code) > 0)
    causes += " The warning left-out tells what the agent had no room for.";
  return causes;
}

void warn_about_missing_code(Profile& profile, std::span<const TrustSummary> summaries) {
  constexpr double least_share = 0.05;
  double missing = 0;
  for (const TrustSummary& summary : summaries) {
    missing = std::max(
        missing, share(summary.unchecked, std::reduce(summary.all.begin(), summary.all.end())));
  }
  if (missing < least_share) return;
  profile.warnings.push_back(
      {"no-machine-code",
       fmt::format("The recording has no machine code for {:.0f}% of the samples, so their inlined "
                   "methods are as the JVM reported them, without repair.{}",
                   100 * missing, why_code_is_missing(profile))});
}

}  // namespace jitsight::analysis
