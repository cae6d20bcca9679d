#include "control/perf/script.h"

#include <optional>

#include "base/text.h"
#include "control/perf/tool.h"

namespace jitsight::control {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(word.size());
  return word;
}

// "ADDRESS SYMBOL (FILE)". Both texts may hold spaces and parentheses, but a file is a path, or a
// name in brackets.
std::optional<PerfFrame> parse_frame(std::string_view text) {
  const auto address = parse_integer<std::uint64_t>(take_word(text), 16);
  if (!address || !text.ends_with(')')) return std::nullopt;
  std::size_t open = npos;
  for (const std::string_view start : {" (/", " ([", " ("}) {
    if (open == npos) open = text.rfind(start);
  }
  if (open == npos) return std::nullopt;
  return PerfFrame{std::string(trim(text.substr(0, open))),
                   std::string(text.substr(open + 2, text.size() - open - 3)), *address >> 63 != 0};
}

// "THREAD PID/TID SECONDS: EVENT:", and then the only frame if there is no call graph.
std::optional<PerfSample> parse_heading(std::string_view line) {
  for (std::string_view rest = line; !trim(rest).empty();) {
    const std::string_view thread = line.substr(0, rest.data() - line.data());
    const auto ids = split(take_word(rest), '/');
    std::string_view after = rest;
    const std::string_view time = take_word(after), event = take_word(after);
    if (ids.size() != 2 || !time.ends_with(':') || !event.ends_with(':')) continue;
    const auto pid = parse_integer<int>(ids[0]), tid = parse_integer<int>(ids[1]);
    const auto seconds = split(time.substr(0, time.size() - 1), '.');
    if (!pid || !tid || seconds.size() != 2) continue;
    PerfSample sample{*pid, *tid,
                      std::chrono::seconds(parse_integer<int>(seconds[0]).value_or(0)) +
                          std::chrono::microseconds(parse_integer<int>(seconds[1]).value_or(0)),
                      std::string(trim(thread)), std::string(event.substr(0, event.size() - 1))};
    if (auto frame = parse_frame(after)) sample.frames.push_back(std::move(*frame));
    return sample;
  }
  return std::nullopt;
}

}  // namespace

bool PerfFrame::is_generated() const {
  const std::string_view name = base_name(file);
  return name.starts_with("jitted-") || (name.starts_with("perf-") && name.ends_with(".map"));
}

void PerfScriptParser::add_line(std::string_view line) {
  if (line.starts_with('\t')) {
    if (auto frame = parse_frame(line)) sample_.frames.push_back(std::move(*frame));
  } else if (auto next = parse_heading(line)) {
    finish();
    sample_ = std::move(*next);
  }
}

void PerfScriptParser::finish() {
  if (!sample_.event.empty()) use_(sample_);
  sample_ = {};
}

void read_perf_samples(const std::string& data_file, bool with_callers, const UseSample& use) {
  // Without --no-inline, perf starts addr2line for every file.
  Words arguments{"script",  "--no-inline", "-i",
                  data_file, "-F",          "comm,pid,tid,time,event,ip,sym,dso"};
  if (!with_callers) arguments.emplace_back("--hide-call-graph");
  PerfScriptParser parser(use);
  read_perf(arguments, [&](std::string_view line) { parser.add_line(line); });
  parser.finish();
}

}  // namespace jitsight::control
