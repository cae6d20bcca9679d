#pragma once

#include "analysis/core/report.h"

namespace jitsight::analysis {

// Its findings are the causes. `answer` has the calls and their lengths.
Breakdown trace_breakdown(const Report& report, const Trace& trace);

// With its parameters, if another traced method has that name too.
const std::string& name_of(const Report& report, const Trace& trace);

}  // namespace jitsight::analysis
