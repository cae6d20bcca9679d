#pragma once

#include <algorithm>
#include <map>

#include "analysis/core/source_paths.h"
#include "analysis/findings/waste.h"

namespace jitsight::analysis {

// Adds up samples by the line of their blamed frame, and by one more number of the caller's choice.
class LineGroups {
 public:
  using Key = std::pair<std::uint32_t, std::uint32_t>;  // That number, and the line's.

  struct Group {
    Key key;
    BlamedStack where{};  // Its heaviest stack.
    ThreadId heaviest_thread{};
    std::uint64_t weight = 0, count = 0, samples = 0;
    std::map<ThreadId, std::uint64_t> threads{};
  };

  LineGroups(const Blame& blame, SourcePaths& paths) : blame_(blame), paths_(paths) {}

  Key key_of(std::uint32_t number, StackId stack) const {
    return {number, paths_.line_of(blame_.frame_of(stack))};
  }

  void add(std::uint32_t number, const profile::Sample& sample) {
    add(key_of(number, sample.stack), sample);
  }

  void add(Key key, const profile::Sample& sample) {
    Entry& entry = entries_.try_emplace(key, Entry{{key}}).first->second;
    Group& group = entry.group;
    group.weight += sample.weight;
    group.count += sample.count;
    ++group.samples;
    if (outweighs(entry.paths[paths_.path_of(sample.stack)] += sample.weight, entry.path_weight)) {
      group.where = blame_.of(sample.stack);
    }
    if (outweighs(group.threads[sample.thread] += sample.weight, entry.thread_weight)) {
      group.heaviest_thread = sample.thread;
    }
  }

  // Heaviest first.
  std::vector<Group> ranked() const {
    std::vector<Group> groups;
    for (const auto& [key, entry] : entries_) groups.push_back(entry.group);
    std::ranges::stable_sort(groups, std::greater(), &Group::weight);
    return groups;
  }

 private:
  struct Entry {
    Group group;
    std::map<std::uint32_t, std::uint64_t> paths{};
    std::uint64_t path_weight = 0, thread_weight = 0;
  };

  static bool outweighs(std::uint64_t weight, std::uint64_t& most) {
    most = std::max(most, weight);
    return most == weight;
  }

  const Blame& blame_;
  SourcePaths& paths_;
  std::map<Key, Entry> entries_;
};

}  // namespace jitsight::analysis
