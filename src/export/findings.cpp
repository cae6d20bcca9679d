#include "export/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/live.h"
#include "export/overview.h"

namespace jitsight::exports {
namespace {

using analysis::Access;
using analysis::Finding;
using analysis::FrameIndex;
using analysis::Report;
using analysis::Waste;

// Of a stack, the frames at the access and those from the blamed one outwards.
constexpr std::size_t inner_frames = 3, outer_frames = 5;

constexpr Roles roles[] = {{"stored, and not read by this thread", "overwritten"},
                           {"stored", "stored again"},
                           {"loaded", "loaded again"}};

std::string describe_frame(const Report& report, FrameIndex index, bool has_coarse_line) {
  const profile::Frame& frame = report.profile.frames[raw(index)];
  const profile::Method& method = report.profile.method_of(frame);
  std::string text = report.request.naming.signatures ? method.signature : method.name;
  if (!method.file.empty()) {
    text += frame.line == 0 ? fmt::format(" ({})", method.file)
                            : fmt::format(" ({}:{})", method.file, frame.line);
  }
  if (frame.kind == profile::Kind::none) return text;
  return fmt::format(
      "{}  {}, {}{}", text, name_of(frame.kind), name_of(frame.trust),
      has_coarse_line && frame.trust == profile::Trust::exact ? ", coarse line" : "");
}

std::string describe_excerpt(const analysis::Excerpt& excerpt, std::uint32_t line,
                             bool with_context) {
  std::size_t indent = std::string::npos;
  const auto is_shown = [&](std::size_t i) {
    return with_context || excerpt.first_line + i == line;
  };
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (is_shown(i)) indent = std::min(indent, excerpt.lines[i].find_first_not_of(' '));
  }
  std::string text;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (!is_shown(i)) continue;
    const std::string& code = excerpt.lines[i];
    const std::size_t number = excerpt.first_line + i;
    text += fmt::format("{:>14} {}{}\n", number, number == line ? '>' : '|',
                        code.size() > indent ? " " + code.substr(indent) : "");
  }
  return text;
}

std::string describe_finding(const Report& report, const Waste& waste, const Finding& finding,
                             std::size_t rank) {
  std::string text = fmt::format("\n{:<4}{} of the waste", fmt::format("{}.", rank),
                                 percent(finding.weight, waste.wasted_weight));
  if (waste.knows_time) {
    text += fmt::format(", {} of the Java time at stake", rough_percent(finding.time));
  }
  text += fmt::format(" ({})\n", counted(finding.verdicts, "verdict"));
  text += wrapped(finding.meaning, "    ", "    ");
  if (finding.paths > 1) {
    text += fmt::format("    The heaviest of {} pairs of stacks, with {} of this finding:\n",
                        grouped(finding.paths), percent(finding.path_weight, finding.weight));
  }
  const Roles role = roles_of(waste.kind);
  const std::string first = describe_stack(report, finding.first);
  const std::string second = describe_stack(report, finding.second);
  const bool alike =
      analysis::have_same_lines(report.profile, finding.first.stack, finding.second.stack);
  if (alike)
    return text + fmt::format("    {}, then {}, both at\n{}", role.first, role.second, first);
  return text + fmt::format("    {}, at\n{}    {} at\n{}", role.first, first, role.second, second);
}

std::string describe_methods(const Report& report, const Waste& waste) {
  std::string text = fmt::format("{:>8}{:>8}  of the waste is in\n", "own", "total");
  for (const auto [id, own, total] : waste.methods) {
    const profile::Method& method = report.profile.methods[raw(id)];
    text += fmt::format("{:>8}{:>8}  {}\n", percent(own, waste.wasted_weight),
                        percent(total, waste.wasted_weight),
                        report.request.naming.signatures ? method.signature : method.name);
  }
  return text;
}

}  // namespace

std::string rough_percent(double share) {
  constexpr double parts = 1e9;
  return percent(std::llround(share * parts), std::llround(parts));
}

Roles roles_of(profile::WasteKind kind) { return roles[raw(kind)]; }

std::string describe_stack(const Report& report, const Access& access) {
  const profile::Profile& profile = report.profile;
  std::vector<FrameIndex> frames = analysis::frames_of_stack(profile, access.stack);
  std::ranges::reverse(frames);
  const profile::Place& leaf = profile.places[raw(profile.stacks[raw(access.stack)].place)];
  const std::size_t blamed = std::ranges::find(frames, access.blamed) - frames.begin();
  const std::size_t end = std::min(frames.size(), blamed + outer_frames);
  std::string text;
  for (std::size_t i = 0; i < end; ++i) {
    if (i == inner_frames && blamed > i + 2) {
      text += fmt::format("{:8}... {} frames\n", "", grouped(blamed - 1 - i));
      i = blamed - 1;
    }
    text += fmt::format("{:>7} {}\n", i == blamed ? "->" : "",
                        describe_frame(report, frames[i], leaf.coarse && i < leaf.frame_count));
    const auto excerpt = report.excerpts.find(frames[i]);
    if (i <= blamed && excerpt != report.excerpts.end()) {
      text += describe_excerpt(excerpt->second, profile.frames[raw(frames[i])].line, i == blamed);
    }
  }
  if (end < frames.size()) {
    text += fmt::format("{:8}... {}\n", "", counted(frames.size() - end, "more frame"));
  }
  return text;
}

std::string describe_fraction(const profile::Event& event, const Waste& waste) {
  if (!waste.has_enough_verdicts()) return "too few verdicts to tell";
  return fmt::format("{} ± {:.1f} of {}{}", rough_percent(waste.fraction),
                     std::ceil(1000 * waste.margin) / 10, analysis::describe(waste.kind),
                     event.weighting.empty() ? "" : " (weighted by " + event.weighting + ")");
}

std::string describe_verdicts(const profile::Event& event, const Waste& waste) {
  std::string text =
      counted(waste.verdicts, "verdict") + " from " + counted(event.count("tick-armed"), "sample");
  if (event.weighting == "time" && event.interval != Nanos{}) {
    text += ", a tick every " + format_duration(event.interval);
  }
  if (!event.sampler.empty()) text += " (" + event.sampler + ")";
  return text + ", lost " + grouped(event.lost);
}

std::vector<std::string> describe_counts(const profile::Event& event) {
  if (event.name == "live") {
    const std::string seen = analysis::describe_collections(event);
    return seen.empty() ? std::vector<std::string>() : std::vector{"saw " + seen};
  }
  std::string ticks, watches, others;
  const auto add = [](std::string& list, std::string_view name, std::uint64_t value) {
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", name, grouped(value));
  };
  for (const auto& [name, value] : event.counts) {
    if (value == 0 || name == "java-ticks" || name == "java-ticks-armed") continue;
    const std::string_view rest = std::string_view(name).substr(name.find('-') + 1);
    if (name.starts_with("tick-")) {
      add(ticks, rest, value);
    } else if (name.starts_with("watch-")) {
      add(watches, rest, value);
    } else {
      add(others, name, value);
    }
  }
  if (const std::uint64_t java = event.count("java-ticks"); java > 0 && event.waste_kind()) {
    ticks += fmt::format("{}{} of those in Java code armed some watch", ticks.empty() ? "" : "; ",
                         percent(event.count("java-ticks-armed"), java));
  }
  std::vector<std::string> lines;
  if (!ticks.empty()) lines.push_back("ticks: " + ticks);
  if (!watches.empty()) lines.push_back("watches: " + watches);
  if (!others.empty()) lines.push_back("also: " + others);
  return lines;
}

std::string describe_findings(const Report& report, const profile::Event& event,
                              const Waste& waste) {
  const std::string title = "Findings (" + event.name + ")";
  if (!waste.has_enough_verdicts()) {
    return fmt::format("{}: too few verdicts to rank, {} of the {} needed.\n", title,
                       waste.verdicts, analysis::least_verdicts);
  }
  if (waste.findings.empty()) return title + ": none.\n";
  std::string list;
  std::size_t shown = 0;
  std::uint64_t shown_weight = 0;
  for (const Finding* finding : waste.shown()) {
    list += describe_finding(report, waste, *finding, ++shown);
    shown_weight += finding->weight;
  }
  if (shown == 0) {
    return fmt::format("{}: too few verdicts to rank. No pair was seen {} times.\n", title,
                       analysis::least_finding_verdicts);
  }
  if (shown > 1) list.insert(0, describe_methods(report, waste));
  if (shown < waste.all_findings) {
    list += fmt::format("\n... and {} more, with {} of the waste\n",
                        grouped(waste.all_findings - shown),
                        percent(waste.wasted_weight - shown_weight, waste.wasted_weight));
  }
  return fmt::format(
      "{}, by {}\n{}", title,
      waste.knows_time ? "the time at stake" : "accesses. Record cpu as well to rank them by time.",
      list);
}

}  // namespace jitsight::exports
