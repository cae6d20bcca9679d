// alloc, live and lock in words, for both reports for people, text and html.
#pragma once

#include <string>

#include "analysis/report.h"

namespace jitsight::exports {

// An estimate has no more than three digits that mean anything.
std::uint64_t rounded(std::uint64_t count);

// "1,234", "1.2 MiB" or "340.0 ms".
std::string describe_weight(std::uint64_t weight, WeightUnit unit);

// "Shop.price (Shop.java:12)"
std::string describe_line(const analysis::Report& report, analysis::FrameIndex frame);

// "about 1.2 GiB allocated, in 31,000,000 objects"
std::string describe_total(const profile::Event& event, const analysis::Summary& summary,
                           const analysis::Sites& sites);

// Whole lines: the tables of sites and of types.
std::string describe_sites(const analysis::Report& report, const profile::Event& event,
                           const analysis::Summary& summary, const analysis::Sites& sites);

}  // namespace jitsight::exports
