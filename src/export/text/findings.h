#pragma once

#include <string>

#include "analysis/core/report.h"

namespace jitsight::exports {

// Whole lines, after an empty one. Empty if there is nothing to say.
std::string describe_findings(const analysis::Report& report, const analysis::Findings& findings);

}  // namespace jitsight::exports
