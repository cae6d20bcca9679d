#pragma once

#include <string>

#include "analysis/core/report.h"

namespace jitsight::exports::html {

using analysis::Table;

std::string json_of(const Table& table);

// The members "lead", "headlines", "tables" and "pairs" of an event or a trace in the page's data.
std::string breakdowns_of(const analysis::Report& report,
                          std::span<const analysis::Breakdown> breakdowns);

// The list of the report's own findings.
std::string findings_of(const analysis::Report& report);

}  // namespace jitsight::exports::html
