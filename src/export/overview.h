// The lines that open both reports for people, text and html.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/report.h"

namespace jitsight::exports {

std::string grouped(std::uint64_t number);                        // "1,234"
std::string counted(std::uint64_t count, std::string_view noun);  // "2 samples"

// Whole lines that fit the page.
std::string wrapped(std::string_view text, std::string_view first_indent, std::string_view indent);

// "12.3%". It is "0.0%" and "100.0%" only if that is exact.
std::string percent(std::uint64_t part, std::uint64_t whole);

// What was recorded, and how the report narrows it.
std::vector<std::string> describe_run(const analysis::Report& report);

std::string describe_sampling(const profile::Event& event, const analysis::Summary& summary);
std::string describe_quality(const profile::Event& event, const analysis::Summary& summary);
std::string describe_split(const analysis::Summary& summary);

std::string rough_duration(double seconds);

}  // namespace jitsight::exports
