#pragma once

#include "analysis/core/report.h"

namespace jitsight::exports {

// These give whole lines, after an empty one. They are empty if there is nothing to say.

// The report's own findings. The first `whole` get their reasons, and as many more a line each.
std::string describe_findings(const analysis::Report& report, std::size_t whole);

// With at most `rows` in each list. Where room is short, the tables beside its list are left out.
std::string describe_breakdown(const analysis::Report& report, const analysis::Breakdown& breakdown,
                               std::size_t rows, bool is_short);

// "12.5% of the CPU time: Numbers are boxed, at Shop.sum (Shop.java:12) [boxing]"
std::string summarize(const analysis::Report& report, const analysis::Finding& finding);

// For a report with no findings.
std::string describe_no_findings(const analysis::Report& report);

}  // namespace jitsight::exports
