// How far the samples of an event can be trusted, and what repair did to them.
#pragma once

#include <array>
#include <vector>

#include "analysis/core/labels.h"

namespace jitsight::analysis {

using TrustWeights = std::array<std::uint64_t, profile::trust_count>;

// Time that the JVM's records give to one method, and repair to another.
struct Repair {
  LabelId from, to;
  std::uint64_t weight;
};

// Time that stays on `method`, because any of the candidates may have taken it.
struct Doubt {
  LabelId method;
  std::vector<MethodId> candidates;  // One of each name. Empty if no bytecode fits.
  std::uint64_t weight;
};

// A sample is as good as its least certain frame, and counts for the innermost method there.
struct TrustSummary {
  TrustWeights all{};
  TrustWeights compiled{};            // The samples whose leaf is compiled code.
  std::vector<TrustWeights> methods;  // By label. Exact samples count for their leaf.
  std::uint64_t unchecked = 0;        // Reported, in code that the recording lacks.
  std::vector<Repair> repairs;        // Heaviest first.
  std::vector<Doubt> doubts;          // Likewise.
};

TrustSummary judge_trust(const profile::Profile& profile, const profile::Event& event,
                         const Labels& labels);

// Sentences, each after a space, for the causes that the recording shows.
std::string why_code_is_missing(const profile::Profile& profile);

// Warns if much of the compiled code is missing, so that its records could not be checked.
void warn_about_missing_code(profile::Profile& profile, std::span<const TrustSummary> summaries);

}  // namespace jitsight::analysis
