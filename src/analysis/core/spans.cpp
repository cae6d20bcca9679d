#include "analysis/core/spans.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "profile/spans.h"

namespace jitsight::analysis {
namespace {

using profile::SpanId;

// For each span, the weight of its own samples and of those in the spans inside it.
std::vector<std::uint64_t> weights_of_spans(const profile::Profile& profile,
                                            const profile::Event& event) {
  std::vector<std::uint64_t> weights(profile.spans.size());
  for (const profile::Sample& sample : event.samples) {
    for (SpanId id = sample.span; id != SpanId{}; id = profile.spans[raw(id)].parent) {
      weights[raw(id)] += sample.weight;
    }
  }
  return weights;
}

}  // namespace

SpanRanking rank_spans(const profile::Profile& profile, const profile::SpanFilter& filter,
                       std::size_t most) {
  SpanRanking ranking;
  if (profile.spans.size() == 1) return ranking;
  std::vector<bool> is_sampled(profile.spans.size());
  for (const profile::Event& event : profile.events) {
    std::uint64_t& in_spans = ranking.in_spans.emplace_back();
    for (const profile::Sample& sample : event.samples) {
      if (sample.span != SpanId{}) in_spans += sample.weight;
      for (SpanId id = sample.span; id != SpanId{}; id = profile.spans[raw(id)].parent) {
        is_sampled[raw(id)] = true;
      }
    }
  }
  const std::vector<bool> matches = profile::matching_spans(profile, filter);
  std::vector<SpanId> spans;
  for (std::size_t i = 1; i < matches.size(); ++i) {
    if (matches[i] && is_sampled[i]) spans.push_back(SpanId(i));
  }
  ranking.count = spans.size();
  std::ranges::stable_sort(spans, std::greater(),
                           [&](SpanId id) { return profile.spans[raw(id)].length; });
  spans.resize(std::min(spans.size(), most));
  for (const SpanId id : spans) ranking.longest.push_back({id, {}});
  for (const profile::Event& event : profile.events) {
    const std::vector<std::uint64_t> weights = weights_of_spans(profile, event);
    for (SpanTotal& total : ranking.longest) total.weights.push_back(weights[raw(total.span)]);
  }
  return ranking;
}

void warn_about_spans(profile::Profile& profile, const profile::SpanFilter& filter) {
  const std::vector<bool> matches = profile::matching_spans(profile, filter);
  if (std::find(matches.begin(), matches.end(), true) != matches.end()) return;
  const profile::Span& longest = *std::ranges::max_element(
      profile.spans.begin() + 1, profile.spans.end(), {}, &profile::Span::length);
  profile.warnings.push_back(
      {"no-spans-match",
       fmt::format("No span passes the filters. A recording has only the spans that a sample fell "
                   "in. The longest is {}, with {}{:.1f} ms.",
                   in_quotes(longest.name), longest.is_open ? "over " : "",
                   1000 * to_seconds(longest.length))});
}

}  // namespace jitsight::analysis
