// Call trees as text. Each gives whole lines, after an empty one.
#pragma once

#include "analysis/core/report.h"

namespace jitsight::exports {

// "time", "bytes" or "count"
std::string_view measure_of(const profile::Event& event);

// `tree` was folded by frame.
std::string describe_call_tree(const analysis::Report& report, const profile::Event& event,
                               const analysis::CallTree& tree);
std::string describe_callees(const analysis::Report& report, const profile::Event& event,
                             const analysis::CallTree& tree);

// It leaves out as much as it must to have at most `lines`. `own` is an `own_tree`.
std::string describe_own_tree(const analysis::Report& report, const profile::Event& event,
                              const analysis::CallTree& own, std::size_t lines);

// Shares are of `samples`.
std::string describe_callers(const analysis::Report& report, const profile::Event& event,
                             std::uint64_t samples);

}  // namespace jitsight::exports
