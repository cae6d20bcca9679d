// Which spans took longest, and what was sampled in them.
#pragma once

#include "profile/filter.h"

namespace jitsight::analysis {

struct SpanTotal {
  profile::SpanId span;
  std::vector<std::uint64_t> weights;  // For each event, with those of the spans inside it.
};

struct SpanRanking {
  std::size_t count = 0;                // Of the spans that pass the filter and have samples.
  std::vector<SpanTotal> longest;       // The first of those.
  std::vector<std::uint64_t> in_spans;  // For each event, the weight that is in any span.
};

SpanRanking rank_spans(const profile::Profile& profile, const profile::SpanFilter& filter,
                       std::size_t most);

// Says why, if the filter selects no span.
void warn_about_spans(profile::Profile& profile, const profile::SpanFilter& filter);

}  // namespace jitsight::analysis
