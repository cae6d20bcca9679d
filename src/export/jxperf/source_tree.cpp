#include "export/jxperf/source_tree.h"

#include "base/error.h"

namespace jitsight::exports {

std::vector<StackPair> pairs_of(const profile::Event& event) {
  std::vector<StackPair> pairs;
  IdMap<std::uint32_t> numbers;
  const auto add = [&](StackId first, StackId second, std::uint64_t weight) {
    const std::uint32_t number = numbers.intern(pair_key(raw(first), raw(second)), [&] {
      pairs.push_back({first, second, 0});
      return std::uint32_t(pairs.size());
    });
    pairs[number - 1].weight += weight;
  };
  if (event.waste_kind()) {
    for (const profile::Verdict& verdict : event.verdicts) {
      if (verdict.wasted) add(verdict.first, verdict.second, verdict.weight);
    }
  } else if (event.object_kind()) {
    for (const recording::Access& row : event.accesses) {
      if (row.relation != recording::Relation::same_bytes) add(row.first, row.second, row.weight);
    }
  } else {
    for (const profile::Sample& sample : event.samples) add({}, sample.stack, sample.weight);
  }
  return pairs;
}

SourceTree::SourceTree(const analysis::Report& report)
    : report_(report),
      line_numbers_(report.profile.frames.size()),
      added_(report.profile.stacks.size()) {}

SourceTree::Index SourceTree::add(StackId stack, Index under) {
  const profile::Profile& profile = report_.profile;
  const auto is_added = [&](StackId id) {
    return added_[raw(id)].leaf != 0 && added_[raw(id)].under == under;
  };
  for (; stack != StackId{} && !is_added(stack); stack = profile.stacks[raw(stack)].parent) {
    pending_.push_back(stack);
  }
  Index at = stack == StackId{} ? under : added_[raw(stack)].leaf;
  for (; !pending_.empty(); pending_.pop_back()) {
    const profile::Place& place = profile.places[raw(profile.stacks[raw(pending_.back())].place)];
    for (std::uint32_t i = 0; i < place.frame_count; ++i) at = child(at, place.first_frame + i);
    added_[raw(pending_.back())] = {under, at};
  }
  return at;
}

SourceTree::Index SourceTree::child(Index parent, std::uint32_t frame_index) {
  std::uint32_t& number = line_numbers_[frame_index];
  if (number == 0) {
    const Line line{shown_method(report_, frame_index), report_.profile.frames[frame_index].line};
    number = distinct_lines_.intern(pair_key(raw(line.method), line.number), [&] {
      lines.push_back(line);
      return std::uint32_t(lines.size());
    });
  }
  return children_.intern(pair_key(parent, number), [&] {
    if (nodes.size() > analysis::max_tree_frames) {
      throw Error(
          "the stacks are over the limit of 50 million frames. Narrow the report with "
          "--from and --to, --thread or --physical.");
    }
    nodes.push_back({parent, number - 1});
    return Index(nodes.size() - 1);
  });
}

}  // namespace jitsight::exports
