#pragma once

#include <fmt/core.h>

#include "analysis/core/figures.h"
#include "analysis/core/report.h"

namespace jitsight::analysis {

// A rule gives nothing for an event that it does not apply to.
#define JITSIGHT_RULE(name) \
  std::optional<Findings> name##_rule(const Report& report, std::size_t event);
#include "analysis/findings/rules.def"
#undef JITSIGHT_RULE

std::vector<Findings> apply_rules(const Report& report, std::size_t event);

// Appends "frame" and "stack".
void add_place(Evidence& evidence, const BlamedStack& where);

// Appends "first_blamed", "second_blamed", "first" and "second".
void add_pair(Evidence& evidence, const std::optional<BlamedStack>& first,
              const BlamedStack& second);

Evidence counts_of(const profile::Event& event);

}  // namespace jitsight::analysis
