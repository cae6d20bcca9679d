// The source lines that go with findings.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/core/blamed_stack.h"
#include "analysis/findings/finding.h"
#include "profile/profile.h"
#include "program/sources.h"

namespace jitsight::analysis {

// A frame's line with its neighbours, safe to print.
struct Excerpt {
  std::uint32_t first_line = 0;
  std::vector<std::string> lines;
};

using Excerpts = std::map<FrameIndex, Excerpt>;

// For the blamed frame and the innermost Java frame of each stack. A file of the developer's own
// that is missing or does not fit gives a warning.
Excerpts find_excerpts(profile::Profile& profile, const std::vector<Finding>& findings,
                       const std::vector<std::vector<Breakdown>>& breakdowns,
                       const std::vector<Breakdown>& traces, program::Sources& sources);

}  // namespace jitsight::analysis
