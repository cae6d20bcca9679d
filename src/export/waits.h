// "Why does it wait?" in words, for both reports for people, text and html.
#pragma once

#include <string>

#include "analysis/report.h"

namespace jitsight::exports {

// Whole lines.
std::string describe_waits(const analysis::Report& report, const profile::Event& wall,
                           const analysis::Waits& waits);

// Empty if the cgroup's CPU limit never held the JVM back.
std::string describe_throttling(const analysis::Report& report);

std::string describe_deadlocks(const analysis::Report& report,
                               std::span<const analysis::Deadlock> deadlocks);

}  // namespace jitsight::exports
