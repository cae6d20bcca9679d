#pragma once

#include <algorithm>

#include "analysis/findings/subject.h"

namespace jitsight::analysis {

// A rule gives nothing for an event that it does not apply to, or that lacks its evidence.
#define JITSIGHT_RULE(name) std::vector<Finding> name##_rule(const Subject& subject);
#include "analysis/findings/rules.def"
#undef JITSIGHT_RULE

// For all events, with one finding for each cause, by what is at stake.
std::vector<Finding> apply_rules(const Report& report);

}  // namespace jitsight::analysis
