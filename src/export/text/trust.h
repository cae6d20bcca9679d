// The words for how far a profile can be trusted, for all reports that people read.
#pragma once

#include <string>
#include <vector>

#include "analysis/core/report.h"

namespace jitsight::exports {

// "71.2% of the samples are certain, 20.1% reported and 8.7% repaired"
std::string describe_trust(const analysis::TrustSummary& trust);

// "  (coarse)" or "  (40% doubtful)" if that is much of the weight, and otherwise nothing.
std::string mark_trust(const analysis::TrustWeights& weights);

// One line for each repair and doubt that matters, after its share of the samples.
std::vector<std::string> describe_repairs(const analysis::Report& report,
                                          const analysis::TrustSummary& trust);

}  // namespace jitsight::exports
