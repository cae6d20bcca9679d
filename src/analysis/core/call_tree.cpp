#include "analysis/core/call_tree.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"

namespace jitsight::analysis {
namespace {

using Index = CallTree::Index;

[[noreturn]] void refuse_size() {
  throw Error("the call tree is over the limit of " + std::to_string(max_tree_frames / 1'000'000) +
              " million frames. Narrow the report with --from and --to, --thread or --physical.");
}

// Turns stacks of places into nodes. It visits each stack once for each root that it is seen under.
class Folder {
 public:
  Folder(const profile::Profile& profile, const Labels& labels, FoldBy by,
         const std::vector<bool>& cut_at, CallTree& tree)
      : profile_(profile), tree_(tree), folded_(profile.stacks.size()) {
    for (const std::uint32_t shown : labels.of_frame) {
      keys_.push_back(by == FoldBy::frame ? shown : raw(labels.frames[shown].label));
    }
    for (const profile::Place& place : profile.places) {
      Span span{place.first_frame, place.first_frame, false};
      for (; span.end < span.begin + place.frame_count && !span.cuts; ++span.end) {
        span.cuts = !cut_at.empty() && cut_at[raw(profile.frames[span.end].method)];
      }
      spans_.push_back(span);
    }
  }

  // Whether each stack holds a frame to cut at.
  std::vector<std::uint8_t> cut_stacks() const {
    std::vector<std::uint8_t> places;
    for (const Span& span : spans_) places.push_back(span.cuts);
    return profile::bits_of_stacks(profile_, places);
  }

  std::size_t frames_of_all_stacks() const {
    std::size_t frames = 0;
    for (const profile::Stack stack : profile_.stacks) {
      frames += spans_[raw(stack.place)].end - spans_[raw(stack.place)].begin;
    }
    return frames;
  }

  // A root must be newer than all other nodes, which marks what was folded before it as stale.
  Index node_of(StackId leaf, Index root) {
    // Places lie scattered in memory. Fetching them all first lets their cache misses overlap.
    StackId known = leaf;
    for (; known != StackId{} && folded_[raw(known)].node <= root; known = parent_of(known)) {
      const Span span = spans_[raw(profile_.stacks[raw(known)].place)];
      __builtin_prefetch(&keys_[span.begin]);
      pending_.push_back({known, span});
    }
    Folded at = known == StackId{} ? Folded{root, false} : folded_[raw(known)];
    for (; !pending_.empty(); pending_.pop_back()) {
      const auto [stack, span] = pending_.back();
      if (!at.is_cut) {
        for (auto i = span.begin; i < span.end; ++i) at.node = tree_.child(at.node, keys_[i]);
        at.is_cut = span.cuts;
      }
      folded_[raw(stack)] = at;
    }
    return at.node;
  }

 private:
  // The frames of a place that count.
  struct Span {
    std::uint32_t begin, end;
    bool cuts;
  };
  struct Folded {
    Index node : 31;
    Index is_cut : 1;
  };

  StackId parent_of(StackId stack) const { return profile_.stacks[raw(stack)].parent; }

  const profile::Profile& profile_;
  CallTree& tree_;
  std::vector<std::uint32_t> keys_;
  std::vector<Span> spans_;
  std::vector<Folded> folded_;
  std::vector<std::pair<StackId, Span>> pending_;
};

struct WeightedStack {
  std::uint32_t thread;  // An index in Labels::frames, or 0 if threads are not told apart.
  StackId stack;
  std::uint64_t weight;
};

std::uint32_t thread_of(const profile::Sample& sample, const Labels& labels) {
  return labels.naming.threads ? labels.of_thread[raw(sample.thread)] : 0;
}

// In order of thread and stack, in which neighbours share callers and lie close in memory.
std::vector<WeightedStack> distinct_stacks(const profile::Event& event, const Labels& labels) {
  std::vector<WeightedStack> stacks;
  IdMap<std::uint32_t> numbers;
  for (const profile::Sample& sample : event.samples) {
    const std::uint32_t thread = thread_of(sample, labels);
    const std::uint32_t number = numbers.intern(pair_key(thread, raw(sample.stack)), [&] {
      stacks.push_back({thread, sample.stack, 0});
      return std::uint32_t(stacks.size());
    });
    stacks[number - 1].weight += sample.weight;
  }
  std::ranges::sort(stacks, {}, [](WeightedStack s) { return pair_key(s.thread, raw(s.stack)); });
  return stacks;
}

// Counts the frames that folding would visit, so that a refusal takes no memory.
void check_size(const profile::Profile& profile, const std::vector<WeightedStack>& stacks) {
  std::vector<std::uint32_t> last_thread(profile.stacks.size(), UINT32_MAX);
  std::size_t frames = 0;
  for (const WeightedStack& leaf : stacks) {
    for (auto at = raw(leaf.stack); at != 0 && last_thread[at] != leaf.thread;
         at = raw(profile.stacks[at].parent)) {
      last_thread[at] = leaf.thread;
      frames += profile.places[raw(profile.stacks[at].place)].frame_count;
    }
    if (frames > max_tree_frames) refuse_size();
  }
}

}  // namespace

Index CallTree::child(Index parent, std::uint32_t key) {
  if (++steps_ > max_tree_frames) refuse_size();
  // Most nodes have one child, which is found without the cache miss of a hash table.
  const Index first = nodes_[parent].first_child;
  if (first == 0) {
    nodes_.push_back({.key = key, .parent = parent});
    return nodes_[parent].first_child = Index(nodes_.size() - 1);
  }
  if (nodes_[first].key == key) return first;
  return later_children_.intern(pair_key(parent, key), [&] {
    nodes_.push_back({.key = key, .parent = parent, .next_sibling = nodes_[first].next_sibling});
    return nodes_[first].next_sibling = Index(nodes_.size() - 1);
  });
}

void CallTree::sort_children(Node& parent, std::vector<Index>& scratch) {
  scratch.clear();
  for (Index i = parent.first_child; i != 0; i = nodes_[i].next_sibling) scratch.push_back(i);
  std::ranges::sort(scratch, std::greater(), [&](Index i) { return nodes_[i].key; });
  parent.first_child = 0;
  for (const Index i : scratch) nodes_[i].next_sibling = std::exchange(parent.first_child, i);
}

void CallTree::finish() {
  later_children_ = {};
  std::vector<Index> scratch;
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    Node& node = nodes_[i];
    node.total += node.self;
    if (i > 0) nodes_[node.parent].total += node.total;
    if (nodes_[node.first_child].next_sibling != 0) sort_children(node, scratch);
  }
}

std::vector<Index> CallTree::heavy_children(Index parent, std::uint64_t least) const {
  std::vector<Index> children;
  for (Index i = nodes_[parent].first_child; i != 0; i = nodes_[i].next_sibling) {
    if (nodes_[i].total >= least) children.push_back(i);
  }
  std::ranges::stable_sort(children, std::greater(), [&](Index i) { return nodes_[i].total; });
  return children;
}

std::vector<Index> CallTree::path_to(Index leaf) const {
  std::vector<Index> path;
  for (Index i = leaf; i != 0; i = nodes_[i].parent) path.push_back(i);
  std::ranges::reverse(path);
  return path;
}

CallTree fold(const profile::Profile& profile, const profile::Event& event, const Labels& labels,
              FoldBy by, const std::vector<bool>& cut_at, std::vector<Index>* sample_nodes) {
  CallTree tree;
  Folder folder(profile, labels, by, cut_at, tree);
  std::vector<WeightedStack> stacks = distinct_stacks(event, labels);
  if (!cut_at.empty()) {
    const auto holds_cut = folder.cut_stacks();
    std::erase_if(stacks, [&](WeightedStack s) { return !holds_cut[raw(s.stack)]; });
  }
  const std::size_t all_frames = folder.frames_of_all_stacks();
  if (all_frames * (labels.naming.threads ? profile.threads.size() : 1) > max_tree_frames) {
    check_size(profile, stacks);
  }
  // Pages that stay untouched cost nothing, and growing would copy every node.
  tree.reserve(std::min(all_frames, max_tree_frames) + profile.threads.size());
  IdMap<Index> leaves;
  for (const auto& [thread, stack, weight] : stacks) {
    const std::uint32_t key = by == FoldBy::frame ? thread : raw(labels.frames[thread].label);
    const Index root = labels.naming.threads ? tree.child(0, key) : 0;
    const Index leaf = folder.node_of(stack, root);
    tree.add_weight(leaf, weight);
    if (sample_nodes) leaves.intern(pair_key(thread, raw(stack)), [&] { return leaf; });
  }
  if (sample_nodes) {
    for (const profile::Sample& sample : event.samples) {
      const std::uint64_t key = pair_key(thread_of(sample, labels), raw(sample.stack));
      sample_nodes->push_back(leaves.intern(key, [] { return Index{}; }));
    }
  }
  tree.finish();
  return tree;
}

CallTree prune(const CallTree& by_frame, const Labels& labels, std::uint64_t least) {
  struct Group {
    std::vector<Index> nodes;
    std::uint64_t self = 0, total = 0;
  };
  CallTree pruned;
  std::vector<std::pair<Index, std::vector<Index>>> pending{{0, {0}}};
  while (!pending.empty()) {
    const auto [parent, nodes] = std::move(pending.back());
    pending.pop_back();
    std::map<LabelId, Group> children;
    for (const Index node : nodes) {
      for (Index i = by_frame[node].first_child; i != 0; i = by_frame[i].next_sibling) {
        Group& group = children[labels.frames[by_frame[i].key].label];
        group.nodes.push_back(i);
        group.self += by_frame[i].self;
        group.total += by_frame[i].total;
      }
    }
    for (auto& [label, group] : children) {
      if (group.total < least) {
        pruned.add_pruned_weight(parent, group.total);
        continue;
      }
      pending.emplace_back(pruned.child(parent, raw(label)), std::move(group.nodes));
      pruned.add_weight(pending.back().first, group.self);
    }
  }
  pruned.finish();
  return pruned;
}

CallTree invert(const CallTree& tree, std::uint64_t least) {
  // All stacks climb in step, and one stops once the node that it has reached proves light.
  struct Climber {
    Index next, reached;
    std::uint64_t weight;
  };
  std::vector<Climber> climbers;
  for (Index i = 1; i < tree.size(); ++i) {
    if (tree[i].self > 0) climbers.push_back({i, 0, tree[i].self});
  }
  CallTree inverse;
  std::vector<std::uint64_t> totals;
  while (!climbers.empty()) {
    for (Climber& climber : climbers) {
      climber.reached = inverse.child(climber.reached, tree[climber.next].key);
      climber.next = tree[climber.next].parent;
      totals.resize(inverse.size());
      totals[climber.reached] += climber.weight;
    }
    std::erase_if(climbers, [&](const Climber& climber) {
      const bool stops = climber.next == 0 || totals[climber.reached] < least;
      if (stops) inverse.add_weight(climber.reached, climber.weight);
      return stops;
    });
  }
  inverse.finish();
  return inverse;
}

}  // namespace jitsight::analysis
