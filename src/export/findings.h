// A waste event in words, for both reports for people, text and html.
#pragma once

#include <string>
#include <vector>

#include "analysis/report.h"

namespace jitsight::exports {

// Like `percent`, of a share from 0 to 1.
std::string rough_percent(double share);

// What the two accesses of a wasted pair did.
struct Roles {
  std::string_view first, second;
};
Roles roles_of(profile::WasteKind kind);

// "25.0% ± 2.1 of the stores write the value that ..."
std::string describe_fraction(const profile::Event& event, const analysis::Waste& waste);

std::string describe_verdicts(const profile::Event& event, const analysis::Waste& waste);

// What became of the ticks and the watches: a line for each family of counts.
std::vector<std::string> describe_counts(const profile::Event& event);

// Innermost first, like a Java stack trace. The blamed frame has an arrow.
std::string describe_stack(const analysis::Report& report, const analysis::Access& access);

// Whole lines.
std::string describe_findings(const analysis::Report& report, const profile::Event& event,
                              const analysis::Waste& waste);

}  // namespace jitsight::exports
