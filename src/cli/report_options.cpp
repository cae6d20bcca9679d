#include "cli/report_options.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "import/load.h"

namespace jitsight::cli {
namespace {

// The values of an option that may be repeated, and may list several with commas.
std::vector<std::string> listed(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> items;
  for (const std::string& value : arguments.values(option)) {
    for (const std::string_view item : split(trim(value), ',')) items.emplace_back(item);
  }
  return items;
}

void check_values_are_given(const Arguments& arguments) {
  for (const auto& [option, values] : arguments.options) {
    for (const std::string& value : values) {
      if (value.find_first_not_of(" \t,") == std::string::npos) {
        throw Error("--" + option + " is empty. Give it a value, or leave it out.");
      }
    }
  }
}

profile::Period period_of(const Arguments& arguments) {
  profile::Period period;
  if (const auto from = arguments.value("from")) period.from = parse_duration(*from, "--from");
  if (const auto to = arguments.value("to")) period.to = parse_duration(*to, "--to");
  if (period.to && *period.to <= period.from.value_or(Nanos{})) {
    throw Error("--to must be later than --from. Both count from the start of the recording.");
  }
  return period;
}

profile::SpanFilter span_filter_of(const Arguments& arguments) {
  profile::SpanFilter filter{.names = arguments.values("span")};
  if (const auto over = arguments.value("span-over"))
    filter.over = parse_duration(*over, "--span-over");
  if (const auto under = arguments.value("span-under"))
    filter.under = parse_duration(*under, "--span-under");
  if (filter.over && filter.under && *filter.under <= *filter.over) {
    throw Error("--span-under must be longer than --span-over, or no span could pass both.");
  }
  return filter;
}

analysis::SortBy sort_of(const Arguments& arguments) {
  const std::string typed = arguments.value("sort").value_or("self");
  const std::string name = lower_case(trim(typed));
  if (name == "self") return analysis::SortBy::self;
  if (name == "total") return analysis::SortBy::total;
  throw Error("--sort: " + in_quotes(typed) + " is not an order. Choose self or total.");
}

std::string collapsed_event(const analysis::Request& request) {
  return request.events.empty() ? "cpu" : lower_case(trim(request.events.front()));
}

void check_selectable(const profile::Profile& profile, const std::vector<std::string>& paths,
                      const analysis::Request& request) {
  if (std::ranges::none_of(profile.events, profile::is_collapsed)) return;
  const auto refuse_if = [&](bool asked, const std::string& lacking, const std::string& option) {
    if (!asked) return;
    throw Error("the collapsed stacks in " + in_quotes(paths.front()) + " have no " + lacking +
                ". Leave out " + option + ", or use a recording.");
  };
  const bool has_threads = profile.threads.size() > paths.size();
  const bool has_kinds = std::ranges::any_of(profile.frames, [](const profile::Frame& frame) {
    return analysis::is_java(frame) || frame.kind == profile::Kind::compiled;
  });
  refuse_if(request.period.from || request.period.to, "times", "--from and --to");
  refuse_if(request.filter.spans.selects(), "spans", "--span, --span-over and --span-under");
  refuse_if(!request.filter.states.empty(), "thread states", "--state");
  refuse_if(!request.filter.threads.empty() && !has_threads, "[NAME tid=N] frames", "--thread");
  refuse_if(request.physical && !has_kinds, "marks for inlined frames", "--physical");
}

}  // namespace

std::vector<Option> with_report_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"-o,--output", "FILE", "Write to a file. Without -f, its extension gives the format."},
       {"--force", "", "Let -o replace a file that is no report of jitsight's"},
       {"--sort", "self|total", "Rank methods by their own time (default), or with callees"},
       {"--callers", "METHOD", "Show who calls a method, such as HashMap.get"},
       {"--threads", "", "Start each stack with its thread's name"},
       {"--lines", "", "Tell the lines of a method apart"},
       {"--signatures", "", "Show parameter types, and so tell overloads apart"},
       {"--trust", "", "Name the trust level of each frame that is not exact"},
       {"--source", "PATH", "Show the source lines of findings, from a folder, jar or src.zip",
        true},
       {"--physical", "", "Leave out inlined frames"},
       {"--no-repair", "", "Take the compiler's debug info as it is"},
       {"--thread", "GLOB", "Keep the threads whose name matches", true},
       {"--state", "STATE", "Keep running, waiting, java, native, vm or blocked", true},
       {"--include", "GLOB", "Keep the stacks that hold a matching method", true},
       {"--exclude", "GLOB", "Drop the stacks that hold a matching method", true},
       {"--span", "GLOB", "Keep the samples in the spans whose id matches", true},
       {"--span-over", "TIME", "Keep the samples in spans longer than this, such as 100ms"},
       {"--span-under", "TIME", "Keep the samples in spans shorter than this"},
       {"--from", "TIME", "Start this long after the start of the recording, such as 10s"},
       {"--to", "TIME", "End this long after the start of the recording"}});
  return own;
}

analysis::Request request_of(const Arguments& arguments) {
  check_values_are_given(arguments);
  analysis::Request request{.events = listed(arguments, "event"),
                            .period = period_of(arguments),
                            .filter = {.threads = arguments.values("thread"),
                                       .include = arguments.values("include"),
                                       .exclude = arguments.values("exclude"),
                                       .spans = span_filter_of(arguments)},
                            .physical = arguments.has("physical"),
                            .naming = {.threads = arguments.has("threads"),
                                       .lines = arguments.has("lines"),
                                       .signatures = arguments.has("signatures"),
                                       .trust = arguments.has("trust")},
                            .sort = sort_of(arguments),
                            .callers = arguments.value("callers"),
                            .sources = arguments.values("source"),
                            .repair = !arguments.has("no-repair")};
  for (const std::string& state : listed(arguments, "state")) {
    request.filter.states.push_back(profile::parse_state(state));
  }
  return request;
}

Option own_option() {
  return {"--own", "GLOB", "Take these packages or classes for your own code, such as com.acme",
          true};
}

std::vector<std::string> own_globs_of(const Arguments& arguments) {
  return listed(arguments, "own");
}

profile::Profile load_inputs(const std::vector<std::string>& paths,
                             const analysis::Request& request) {
  profile::Profile profile = import::load(paths, collapsed_event(request));
  check_selectable(profile, paths, request);
  return profile;
}

std::array<profile::Profile, 2> load_both_sides(const std::string& path,
                                                const analysis::Request& request) {
  auto sides = import::load_sides(path, collapsed_event(request));
  check_selectable(sides[0], {path}, request);
  return sides;
}

Destination output_of(const Arguments& arguments, const std::vector<std::string>& inputs) {
  const auto output = arguments.value("output");
  if (!output || output == "-") return {};
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, *output, absent)) {
      throw Error(in_quotes(*output) + " is the recording to read. Choose another output file.");
    }
  }
  const bool force = arguments.has("force");
  check_writable(expand_file_pattern(*output, 0), {OutputKind::report, force});
  return {output, force};
}

const exports::Format& format_of(const Arguments& arguments) {
  if (const auto name = arguments.value("format")) return exports::format_named(*name);
  return exports::format_of_file(arguments.value("output").value_or(""));
}

}  // namespace jitsight::cli
