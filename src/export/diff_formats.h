// The formats of `diff`.
#pragma once

#include <string_view>

#include "analysis/diff/diff.h"
#include "export/output.h"

namespace jitsight::exports {

void write_diff_text(const analysis::Diff& diff, Output& out);
void write_diff_json(const analysis::Diff& diff, Output& out);
void write_diff_html(const analysis::Diff& diff, Output& out);

// "+2.1", in percentage points.
std::string points(double change);

// "2 methods grew and 1 shrank significantly."
std::string describe_outcome(const analysis::Diff& diff, const analysis::EventDiff& event);

// A line for each finding that came or went.
std::vector<std::string> describe_changed_findings(const analysis::Diff& diff);

using WriteDiff = void (*)(const analysis::Diff&, Output&);

// By the name of one of `report`'s formats. Throws if that cannot hold a comparison.
WriteDiff diff_writer(std::string_view format);

// Empty if the event has none.
std::string describe_total(const analysis::EventDiff& event);

}  // namespace jitsight::exports
