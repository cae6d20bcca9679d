// Other ways to add up a tree that was folded by frame.
#pragma once

#include "analysis/core/call_tree.h"

namespace jitsight::analysis {

// A tree by label of the own frames, and of the library calls that they make. The root's own weight
// is that of the stacks with no own frame.
CallTree own_tree(const profile::Profile& profile, const CallTree& tree, const Labels& labels);

// A tree by label of the outermost frames of `methods`, and of all below them.
CallTree callee_tree(const CallTree& tree, const Labels& labels, const std::vector<bool>& methods);

struct OwnMethod {
  LabelId label{};
  std::uint64_t weight = 0;  // Of the stacks in which it is the innermost own method.
  std::uint64_t total = 0;
  LabelId call{};  // The library call that has the most of `weight`.
  std::uint64_t call_weight = 0;
};

// From an `own_tree`. Heaviest first.
std::vector<OwnMethod> rank_own_methods(const profile::Profile& profile, const CallTree& own,
                                        const Labels& labels);

enum class GroupBy : std::uint8_t { method, type, package, thread_pool };

struct Group {
  std::string name;
  std::uint64_t self = 0, total = 0;
};

// By class or package. All that is not Java is grouped by its kind, as in "[kernel]".
std::vector<Group> rank_groups(const profile::Profile& profile, const CallTree& tree,
                               const Labels& labels, GroupBy by);

// "pool-1-thread-*", a glob for --thread. Only the last number goes, so that two pools stay apart.
std::string pool_of(const std::string& thread_name);
std::vector<Group> rank_pools(const profile::Profile& profile, const profile::Event& event);

}  // namespace jitsight::analysis
