// The traced methods, and the safepoints.
#pragma once

#include "analysis/core/report.h"

namespace jitsight::exports {

// These give whole lines, or none. The first `whole` methods get their causes, and as many more a
// line each.
std::string describe_traces(const analysis::Report& report, std::size_t whole);

// Unless the report is full, only if a finding or a cause points to them.
std::string describe_safepoints(const analysis::Report& report, std::size_t rows);

}  // namespace jitsight::exports
