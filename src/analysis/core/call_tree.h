#pragma once

#include <cstdint>
#include <vector>

#include "analysis/core/labels.h"
#include "base/id_map.h"
#include "profile/profile.h"

namespace jitsight::analysis {

// The most frames that go into one tree, which bounds its memory at about 2 GB.
constexpr std::size_t max_tree_frames = 50'000'000;

// Node 0 is the root, which has no key, so 0 also means "none". Parents come before children.
class CallTree {
 public:
  using Index = std::uint32_t;
  struct Node {
    std::uint32_t key = 0;  // See `FoldBy`.
    Index parent = 0, first_child = 0, next_sibling = 0;
    std::uint64_t self = 0, total = 0;
  };

  const Node& operator[](Index index) const { return nodes_[index]; }
  std::size_t size() const { return nodes_.size(); }
  std::uint64_t total() const { return nodes_.front().total; }

  // Building: add children and weights, then call `finish` once.
  void reserve(std::size_t nodes) { nodes_.reserve(nodes); }
  Index child(Index parent, std::uint32_t key);
  void add_weight(Index index, std::uint64_t weight) { nodes_[index].self += weight; }
  void add_pruned_weight(Index index, std::uint64_t weight) { nodes_[index].total += weight; }
  void finish();

  // Those with a total of at least `least`, heaviest first.
  std::vector<Index> heavy_children(Index parent, std::uint64_t least) const;

  // From the root's child down to `leaf`.
  std::vector<Index> path_to(Index leaf) const;

  // Depth first, in the order of the keys and without the root. A stack can be too deep to recurse.
  template <typename Enter, typename Leave>
  void walk(Enter enter, Leave leave) const {
    for (Index at = nodes_.front().first_child; at != 0;) {
      enter(nodes_[at]);
      Index next = nodes_[at].first_child;
      for (; next == 0 && at != 0; at = nodes_[at].parent) {
        leave(nodes_[at]);
        next = nodes_[at].next_sibling;
      }
      at = next;
    }
  }

 private:
  void sort_children(Node& parent, std::vector<Index>& scratch);

  std::vector<Node> nodes_{Node{}};
  IdMap<Index> later_children_;
  std::size_t steps_ = 0;
};

enum class FoldBy : std::uint8_t {
  label,  // A key is a LabelId.
  frame,  // A key is an index in Labels::frames, so kind, line and trust keep nodes apart.
};

// `cut_at` is empty, or marks methods. Then only the stacks that hold one of them count, and each
// ends at its outermost such frame. `sample_nodes` gets each sample's node, or 0 if it has none.
CallTree fold(const profile::Profile& profile, const profile::Event& event, const Labels& labels,
              FoldBy by, const std::vector<bool>& cut_at = {},
              std::vector<CallTree::Index>* sample_nodes = nullptr);

// A tree by label of only the nodes with a total of at least `least`.
CallTree prune(const CallTree& by_frame, const Labels& labels, std::uint64_t least);

// The same stacks from leaf to root, down to nodes with a total of at least `least`.
CallTree invert(const CallTree& tree, std::uint64_t least);

}  // namespace jitsight::analysis
