#include "export/html_findings.h"

#include <algorithm>

#include "export/html_data.h"

namespace jitsight::exports::html {
namespace {

using analysis::Access;
using analysis::FrameIndex;
using analysis::Report;

// Of a stack, the frames at the access and those from the blamed one outwards.
constexpr std::size_t inner_frames = 32, outer_frames = 64;
constexpr std::size_t max_headlines = 2;

std::string shown_frame(const Report& report, std::optional<FrameIndex> index) {
  return index ? std::to_string(report.labels.of_frame[raw(*index)]) : "null";
}

std::string line_of(const Report& report, FrameIndex index, bool blamed, bool coarse) {
  std::string excerpt = "null";
  if (const auto found = report.excerpts.find(index); found != report.excerpts.end()) {
    excerpt = object({{"first", std::to_string(found->second.first_line)},
                      {"lines", list(found->second.lines, text)}});
  }
  return object({{"frame", shown_frame(report, index)},
                 {"blamed", fmt::format("{}", blamed)},
                 {"coarse", fmt::format("{}", coarse)},
                 {"excerpt", excerpt}});
}

// Innermost first. A number stands for as many frames that are left out.
std::string side_of(const Report& report, std::string_view role,
                    const std::optional<Access>& known) {
  if (!known) return object({{"role", text(role)}, {"lines", "[]"}});
  const Access& access = *known;
  const profile::Profile& profile = report.profile;
  std::vector<FrameIndex> frames = analysis::frames_of_stack(profile, access.stack);
  std::ranges::reverse(frames);
  const std::size_t blamed = std::ranges::find(frames, access.blamed) - frames.begin();
  const std::size_t end = std::min(frames.size(), blamed + outer_frames);
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < end; ++i) {
    if (i == inner_frames && blamed > i) {
      lines.push_back(std::to_string(blamed - i));
      i = blamed;
    }
    const profile::Place& leaf = profile.places[raw(profile.stacks[raw(access.stack)].place)];
    lines.push_back(line_of(report, frames[i], i == blamed, leaf.coarse && i < leaf.frame_count));
  }
  if (end < frames.size()) lines.push_back(std::to_string(frames.size() - end));
  return object({{"role", text(role)}, {"lines", list(lines)}});
}

}  // namespace

void Findings::add(const Report& report, const Pair& pair, const Headline& headline) {
  const std::string frame = shown_frame(report, pair.frame);
  const auto side = [&](const Side& one) { return side_of(report, one.role, one.access); };
  pairs.push_back(object({{"title", text(pair.title)},
                          {"frame", frame},
                          {"figures", list(pair.figures, text)},
                          {"meaning", text(pair.meaning)},
                          {"note", text(pair.note)},
                          {"sides", list(pair.sides, side)}}));
  if (pairs.size() > max_headlines) return;
  headlines.push_back(object({{"figure", text(headline.figure)},
                              {"before", text(headline.before)},
                              {"frame", frame},
                              {"after", text(headline.after)},
                              {"rank", std::to_string(pairs.size())}}));
}

std::string json_of(const Table& table) {
  return object({{"title", text(table.title)},
                 {"columns", list(table.columns, text)},
                 {"figures", std::to_string(table.figures)},
                 {"rows", list(table.rows, [](const auto& row) { return list(row, text); })}});
}

}  // namespace jitsight::exports::html
