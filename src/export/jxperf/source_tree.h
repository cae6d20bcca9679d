// Stacks as JXPerf's formats have them: of methods and lines, whatever the tiers and instructions.
#pragma once

#include <vector>

#include "export/interchange.h"

namespace jitsight::exports {

// The stacks of a sample, or of a pair. `first` is 0 where there is none, or it is unknown.
struct StackPair {
  StackId first, second;
  std::uint64_t weight;
};

// Those of a waste event are the wasted ones. Those of objects and numa start at the allocation.
std::vector<StackPair> pairs_of(const profile::Event& event);

class SourceTree {
 public:
  using Index = std::uint32_t;  // 0 is the root.

  struct Line {
    MethodId method;
    std::uint16_t number;  // 0 if unknown.
  };
  struct Node {
    Index parent;
    std::uint32_t line;  // An index in `lines`.
  };

  explicit SourceTree(const analysis::Report& report);

  // Adds the frames of `stack` below `under`, and returns the leaf.
  Index add(StackId stack, Index under = 0);

  std::vector<Line> lines;
  std::vector<Node> nodes{Node{}};

 private:
  Index child(Index parent, std::uint32_t frame_index);

  const analysis::Report& report_;
  std::vector<std::uint32_t> line_numbers_;  // For each frame, counted from 1 once it is known.
  IdMap<std::uint32_t> distinct_lines_;
  IdMap<Index> children_;

  // Where each stack ended when it was last added, and below which node.
  struct Added {
    Index under = 0, leaf = 0;
  };
  std::vector<Added> added_;
  std::vector<StackId> pending_;
};

}  // namespace jitsight::exports
