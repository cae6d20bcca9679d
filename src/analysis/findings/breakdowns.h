#pragma once

#include <fmt/core.h>

#include "analysis/core/figures.h"
#include "analysis/core/report.h"

namespace jitsight::analysis {

// Each gives nothing for an event that it does not apply to.
#define JITSIGHT_BREAKDOWN(name) \
  std::optional<Breakdown> name##_breakdown(const Report& report, std::size_t event);
#include "analysis/findings/breakdowns.def"
#undef JITSIGHT_BREAKDOWN

std::vector<Breakdown> make_breakdowns(const Report& report, std::size_t event);

// Empty if the recording has no safepoints.
std::optional<Breakdown> safepoint_breakdown(const Report& report);

// Empty if the recording has no account of memory.
std::optional<Breakdown> memory_breakdown(const Report& report);

// Appends "frame" and "stack".
void add_place(Evidence& evidence, const BlamedStack& where);

// Appends "first_blamed", "second_blamed", "first" and "second".
void add_pair(Evidence& evidence, const std::optional<BlamedStack>& first,
              const BlamedStack& second);

// For a count of which 0 means that it is not known.
inline Field count_or_null(std::string key, std::uint64_t count) {
  return count > 0 ? Field{std::move(key), count} : Field{std::move(key), nullptr};
}

Evidence counts_of(const profile::Event& event);
Evidence evidence_of(const profile::Profile& profile, const Deadlock& deadlock);

}  // namespace jitsight::analysis
