// "Why does it wait?" in words, for both reports for people, text and html.
#pragma once

#include <string>

#include "analysis/report.h"

namespace jitsight::exports {

// Whole lines.
std::string describe_waits(const analysis::Report& report, const profile::Event& wall,
                           const analysis::Waits& waits);

}  // namespace jitsight::exports
