#include "analysis/findings/jit_options.h"

#include "base/name_search.h"
#include "base/text.h"

namespace jitsight::analysis {

// A command is "exclude,a/B.c", "exclude,a.B::c" or "exclude a/B c", perhaps with a descriptor.
// HotSpot: MethodMatcher::parse_method_pattern, share/compiler/methodMatcher.cpp.
JitOptions::JitOptions(const profile::Profile& profile) {
  if (profile.sources.empty()) return;
  const recording::Process& process = profile.sources.front().process;
  for (const profile::Source& source : profile.sources) {
    if (source.process.flags != process.flags ||
        source.process.compile_commands != process.compile_commands)
      return;
  }
  flags_ = process.flags;

  constexpr std::size_t most_commands = 200, longest_command = 500;
  for (const std::string_view typed : split(process.compile_commands, '\n')) {
    std::string line(typed.substr(0, std::min(typed.find('('), longest_command)));
    std::ranges::replace(line, ',', ' ');
    std::ranges::replace(line, '/', '.');
    if (const std::size_t colons = line.find("::"); colons != std::string::npos)
      line.erase(colons, 1)[colons] = '.';
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() < 2 || commands_.size() == most_commands) continue;
    commands_.emplace_back(lower_case(words[0]), words[1]);
    if (words.size() > 2) commands_.back().second.append(".").append(words[2]);
  }
}

std::optional<std::uint64_t> JitOptions::flag(std::string_view name) const {
  const auto found = std::ranges::find(flags_, name, &recording::Count::name);
  return found == flags_.end() ? std::nullopt : std::optional(found->value);
}

bool JitOptions::names(std::string_view command, const profile::Method& method) const {
  return std::ranges::any_of(commands_, [&](const auto& entry) {
    return entry.first == command && glob_matches(entry.second, method.name);
  });
}

bool JitOptions::excludes(const profile::Method& method) const {
  const bool compiles_only_some = std::ranges::any_of(
      commands_, [](const auto& entry) { return entry.first == "compileonly"; });
  return names("exclude", method) || (compiles_only_some && !names("compileonly", method));
}

}  // namespace jitsight::analysis
