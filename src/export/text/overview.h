// The lines that open both reports for people, text and html.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/core/figures.h"
#include "analysis/core/report.h"

namespace jitsight::exports {

// Whole lines that fit the page.
std::string wrapped(std::string_view text, std::string_view first_indent, std::string_view indent);

// What was recorded, and how the report narrows it.
std::vector<std::string> describe_run(const analysis::Report& report);

std::string describe_sampling(const profile::Event& event, const analysis::Summary& summary);
// The same for any event.
std::string describe_sampling(const analysis::Report& report, std::size_t event);
std::string describe_quality(const profile::Event& event, const analysis::Summary& summary);
std::string describe_split(const analysis::Summary& summary);

// What became of the ticks and the watches: a line for each family of counts.
std::vector<std::string> describe_counts(const profile::Event& event);

}  // namespace jitsight::exports
