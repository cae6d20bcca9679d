// The table of the longest spans.
#pragma once

#include <string>

#include "analysis/core/report.h"

namespace jitsight::exports {

// Whole lines, or none if no sample is in a span.
std::string describe_spans(const analysis::Report& report);

}  // namespace jitsight::exports
