#pragma once

#include <string>

#include "analysis/core/report.h"

namespace jitsight::exports::html {

// The annotated methods that go into the page, as a JSON list. `tree` is the event's, by frame.
std::string annotations_of(const analysis::Report& report, const profile::Event& event,
                           const analysis::CallTree& tree, const analysis::Labels& labels);

}  // namespace jitsight::exports::html
