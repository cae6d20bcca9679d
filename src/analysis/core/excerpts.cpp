#include "analysis/core/excerpts.h"

#include <fmt/core.h>

#include <algorithm>

#include "profile/names.h"

namespace jitsight::analysis {
namespace {

constexpr std::size_t context_lines = 1, max_named_problems = 3;

class Finder {
 public:
  Finder(const profile::Profile& profile, program::Sources& sources)
      : profile_(profile), sources_(sources) {}

  void add(const BlamedStack& access, bool is_shown) {
    add(access.blamed, access.own && is_shown);
    const std::vector<FrameIndex> frames = frames_of_stack(profile_, access.stack);
    const auto innermost = std::find_if(frames.rbegin(), frames.rend(), [&](FrameIndex index) {
      return is_java(profile_.frames[raw(index)]);
    });
    if (innermost != frames.rend()) add(*innermost, false);
  }

  void add(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      if (finding.own_frame) add(*finding.own_frame, true);
      for (const NamedStack& named : finding.stacks) {
        if (named.stack) add(*named.stack, finding.is_shown);
      }
    }
  }

  Excerpts excerpts;
  std::vector<std::string> problems;

 private:
  void add(FrameIndex index, bool is_needed) {
    const profile::Frame& frame = profile_.frames[raw(index)];
    const profile::Method& method = profile_.method_of(frame);
    if (!is_java(frame) || frame.line == 0 || method.file.empty()) return;
    const auto& [lines, problem, path] = sources_.find(package_of(method), method.file);
    if (frame.line > lines.size()) {
      const std::string text = method.file + " " + (problem.empty() ? too_short : problem);
      if (is_needed && std::ranges::count(problems, text) == 0) problems.push_back(text);
      return;
    }
    const std::size_t first = frame.line - std::min<std::size_t>(context_lines, frame.line - 1);
    Excerpt& excerpt = excerpts[index] = {std::uint32_t(first), {}};
    for (std::size_t i = first; i <= std::min(lines.size(), frame.line + context_lines); ++i) {
      excerpt.lines.push_back(profile::clean_text(lines[i - 1]));
    }
  }

  static constexpr const char* too_short = "is too short to be the file that was compiled";

  const profile::Profile& profile_;
  program::Sources& sources_;
};

std::string describe_problems(const std::vector<std::string>& problems) {
  std::string list;
  for (std::size_t i = 0; i < std::min(problems.size(), max_named_problems); ++i) {
    list += (i == 0 ? "" : "; ") + profile::clean_text(problems[i]);
  }
  if (problems.size() > max_named_problems) {
    list += fmt::format("; and {} more files", problems.size() - max_named_problems);
  }
  return "Some findings have no source lines: " + list +
         ". Give --source the folder or jar with the sources that were compiled.";
}

}  // namespace

Excerpts find_excerpts(profile::Profile& profile, const std::vector<Finding>& findings,
                       const std::vector<std::vector<Breakdown>>& breakdowns,
                       const std::vector<Breakdown>& traces, program::Sources& sources) {
  if (sources.empty()) return {};
  Finder finder(profile, sources);
  finder.add(findings);
  for (const auto& of_event : breakdowns) {
    for (const Breakdown& breakdown : of_event) finder.add(breakdown.list);
  }
  for (const Breakdown& trace : traces) finder.add(trace.list);
  if (!finder.problems.empty()) {
    profile.warnings.push_back({"missing-source", describe_problems(finder.problems)});
  }
  return std::move(finder.excerpts);
}

}  // namespace jitsight::analysis
