#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/core/call_tree.h"
#include "analysis/core/labels.h"

namespace jitsight::analysis {

struct MethodTotal {
  LabelId label{};
  std::uint64_t self = 0;
  std::uint64_t total = 0;  // A sample counts once, however often the method is on its stack.

  // `total`, divided by the method's innermost frame in each sample.
  std::array<std::uint64_t, profile::kind_count> kinds{};
  std::array<std::uint64_t, profile::trust_count> trusts{};
};

enum class SortBy : std::uint8_t { self, total };

// From a tree that was folded by frame. Thread frames are no methods, and are left out.
std::vector<MethodTotal> rank_methods(const CallTree& tree, const Labels& labels, SortBy sort);

struct LabelWeight {
  LabelId label;
  std::uint64_t weight;
};

// Threads of one name count as one. Heaviest first.
std::vector<LabelWeight> rank_threads(const profile::Event& event, const Labels& labels);

// The frames just before the leaves, in a tree that was folded by label. Heaviest first.
std::vector<LabelWeight> rank_callers(const CallTree& tree, const Labels& labels);

}  // namespace jitsight::analysis
