#pragma once

#include <unordered_map>

#include "analysis/core/blamed_stack.h"
#include "base/id_map.h"

namespace jitsight::analysis {

// Numbers for lines and for stacks of lines, alike across tiers, instructions and recordings.
class SourcePaths {
 public:
  explicit SourcePaths(const profile::Profile& profile)
      : profile_(profile), paths_(profile.stacks.size()) {
    std::unordered_map<std::string_view, std::uint32_t> numbers;
    for (const profile::Method& method : profile.methods) {
      methods_.push_back(numbers.try_emplace(method.signature, numbers.size()).first->second);
    }
  }

  std::uint32_t line_of(FrameIndex index) {
    const profile::Frame& frame = profile_.frames[raw(index)];
    return lines_.intern(pair_key(methods_[raw(frame.method)], frame.line),
                         [&] { return ++last_; });
  }

  std::uint32_t path_of(StackId leaf) {
    std::vector<StackId> unknown;
    for (StackId at = leaf; at != StackId{} && paths_[raw(at)] == 0;
         at = profile_.stacks[raw(at)].parent) {
      unknown.push_back(at);
    }
    for (; !unknown.empty(); unknown.pop_back()) {
      const profile::Stack stack = profile_.stacks[raw(unknown.back())];
      const profile::Place& place = profile_.places[raw(stack.place)];
      std::uint32_t path = paths_[raw(stack.parent)];
      for (std::uint32_t i = 0; i < place.frame_count; ++i) {
        const std::uint32_t line = line_of(FrameIndex(place.first_frame + i));
        path = steps_.intern(pair_key(path, line), [&] { return ++last_; });
      }
      paths_[raw(unknown.back())] = path;
    }
    return paths_[raw(leaf)];
  }

 private:
  const profile::Profile& profile_;
  std::vector<std::uint32_t> methods_, paths_;
  IdMap<std::uint32_t> lines_, steps_;
  std::uint32_t last_ = 0;
};

}  // namespace jitsight::analysis
