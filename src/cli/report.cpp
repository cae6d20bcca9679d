#include "analysis/report.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "base/error.h"
#include "base/output_file.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/commands.h"
#include "export/formats.h"
#include "profile/load.h"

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

analysis::SortBy sort_of(const Arguments& arguments) {
  const std::string typed = arguments.value("sort").value_or("self");
  const std::string name = lower_case(trim(typed));
  if (name == "self") return analysis::SortBy::self;
  if (name == "total") return analysis::SortBy::total;
  throw Error("--sort: " + in_quotes(typed) + " is not an order. Choose self or total.");
}

analysis::Request request_of(const Arguments& arguments) {
  analysis::Request request{.events = listed(arguments, "event"),
                            .period = period_of(arguments),
                            .filter = {.threads = arguments.values("thread"),
                                       .include = arguments.values("include"),
                                       .exclude = arguments.values("exclude")},
                            .physical = arguments.has("physical"),
                            .naming = {.threads = arguments.has("threads"),
                                       .lines = arguments.has("lines"),
                                       .signatures = arguments.has("signatures")},
                            .sort = sort_of(arguments),
                            .callers = arguments.value("callers"),
                            .sources = arguments.values("source"),
                            .repair = !arguments.has("no-repair")};
  for (const std::string& state : listed(arguments, "state")) {
    request.filter.states.push_back(profile::parse_state(state));
  }
  return request;
}

// A file that is named twice would count twice, and one that is also the output would be replaced.
void check_files_differ(const std::vector<std::string>& inputs,
                        const std::optional<std::string>& output) {
  std::set<std::pair<dev_t, ino_t>> seen;
  const auto is_repeat = [&](const std::string& path) {
    struct stat file {};
    return ::stat(path.c_str(), &file) == 0 && !seen.emplace(file.st_dev, file.st_ino).second;
  };
  for (const std::string& path : inputs) {
    if (is_repeat(path))
      throw Error(in_quotes(path) + " is given twice. Name each recording once.");
  }
  if (output && is_repeat(*output)) {
    throw Error(in_quotes(*output) + " is the recording to read. Choose another output file.");
  }
}

void write_report(const analysis::Report& report, const exports::Format& format, int fd,
                  const std::string& name) {
  exports::Output out(fd, name);
  format.write(report, out);
  out.flush();
}

void write_file(const analysis::Report& report, const exports::Format& format,
                const std::string& path) {
  // Past 'ulimit -f' the write must fail and be undone, and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  const OutputFile file = OutputFile::create(path, ::getpid());
  try {
    write_report(report, format, file.fd.get(), in_quotes(file.path));
  } catch (...) {
    file.discard();
    throw;
  }
  if (file.path != path) {
    fmt::print(stderr, "jitsight: {} is in use, so the report is in {}\n", in_quotes(path),
               in_quotes(file.path));
  }
}

int run(const Arguments& arguments) {
  check_values_are_given(arguments);
  analysis::Request request = request_of(arguments);
  const auto inputs =
      arguments.operands.empty() ? std::vector{Settings().file} : arguments.operands;
  auto output = arguments.value("output");
  if (output == "-") output.reset();
  check_files_differ(inputs, output);
  const exports::Format& format = arguments.has("format")
                                      ? exports::format_named(*arguments.value("format"))
                                      : exports::format_of_file(output.value_or(""));
  if (output) check_writable(expand_file_pattern(*output, 0));

  profile::Profile profile = profile::load(inputs);
  if (output) output = expand_file_pattern(*output, profile.sources.front().process.pid);
  request.first_event_only = !format.holds_several_events;
  const analysis::Report report = analysis::make_report(std::move(profile), request);
  if (!format.holds_warnings) {
    for (const profile::Warning& warning : report.profile.warnings) {
      fmt::print(stderr, "jitsight: warning ({}): {}\n", warning.code, warning.message);
    }
  }
  if (output) {
    write_file(report, format, *output);
  } else {
    write_report(report, format, STDOUT_FILENO, "standard output");
  }
  return 0;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Show where the time went, and what was wasted. Several recordings are merged.",
      .usage = "[OPTIONS] [FILE...]    (default: jitsight.data)",
      .options =
          {{"-e,--event", "EVENT", "Show this event only. 'collapsed' takes the first.", true},
           {"-f,--format", "FORMAT", "text (default), json, collapsed or html"},
           {"-o,--output", "FILE", "Write to a file. Without -f, its extension gives the format."},
           {"--sort", "self|total", "Rank methods by their own time (default), or with callees"},
           {"--callers", "METHOD", "Show who calls a method, such as HashMap.get"},
           {"--threads", "", "Start each stack with its thread's name"},
           {"--lines", "", "Tell the lines of a method apart"},
           {"--signatures", "", "Show parameter types, and so tell overloads apart"},
           {"--source", "PATH", "Show the source lines of findings, from a folder, jar or src.zip",
            true},
           {"--physical", "", "Leave out inlined frames"},
           {"--no-repair", "", "Take the compiler's debug records as they are"},
           {"--thread", "GLOB", "Keep the threads whose name matches", true},
           {"--state", "STATE", "Keep running, waiting, java, native, vm or blocked", true},
           {"--include", "GLOB", "Keep the stacks that hold a matching method", true},
           {"--exclude", "GLOB", "Drop the stacks that hold a matching method", true},
           {"--from", "TIME", "Start this long after the start of the recording, such as 10s"},
           {"--to", "TIME", "End this long after the start of the recording"}},
      .operands = Operands::files,
      .run = run};
}

}  // namespace jitsight::cli
