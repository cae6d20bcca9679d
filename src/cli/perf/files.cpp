// `jitsight perf map` and `jitsight perf jitdump`.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/perf/perf.h"
#include "cli/words.h"
#include "control/process/jvm.h"

namespace jitsight::cli {
namespace {

using perfbridge::Options;

const Option pid_option{"-p,--pid", "PID|NAME", "The JVM; 'jitsight ps' lists them"};
const Option all_option{"--all", "", "Every JVM that is running now, for 'perf record -a'"};

void request(const control::Process& process, const Options& options) {
  const control::PerfFile file = control::request_perf_file(process, options);
  for (const std::string& notice : file.notices) say_once(notice);
  const std::string path = printable(file.path);
  if (!file.is_live) return print_note("wrote " + path);
  if (file.was_running) {
    return print_note(
        fmt::format("process {0} already keeps {1} current, until 'jitsight stop -p {0}'.",
                    process.pid(), path));
  }
  print_note(fmt::format("wrote {}, and process {} keeps it current {}.", path, process.pid(),
                         options.duration
                             ? "for " + format_duration(*options.duration)
                             : fmt::format("until 'jitsight stop -p {}'", process.pid())));
}

int request_for_targets(const Arguments& arguments, const Options& options) {
  const auto target = arguments.value("pid");
  if (target.has_value() == arguments.has("all")) {
    throw Error("give either -p PID|NAME or --all. 'jitsight ps' lists the running JVMs.");
  }
  if (target) {
    request(control::find_process(*target), options);
    return 0;
  }
  return for_every_jvm([&](const control::Process& jvm) { request(jvm, options); }) > 0 ? 1 : 0;
}

int run_map(const Arguments& arguments) {
  Options options;
  options.map = true;
  std::string words;
  for (const std::string& operand : arguments.operands) words += operand + ",";
  options.naming = parse_naming(words, arguments.has("lenient"));
  if (arguments.has("once")) options.duration = Nanos{};
  return request_for_targets(arguments, options);
}

int run_jitdump(const Arguments& arguments) {
  Options options;
  options.dump = true;
  options.directory = arguments.value("directory").value_or("");
  options.source_root = arguments.value("source-root").value_or("");
  if (const auto level = arguments.value("verbose")) {
    options.verbosity = perfbridge::parse_verbosity(*level);
  }
  if (const auto limit = arguments.value("duration")) {
    options.duration = perfbridge::parse_limit(*limit);
  }
  const int status = request_for_targets(arguments, options);
  print_note(
      "record with 'perf record -k 1', then run 'perf inject -j -i perf.data -o perf.jit.data'.");
  return status;
}

}  // namespace

perfbridge::Naming parse_naming(std::string words, bool lenient) {
  std::ranges::replace_if(
      words,
      [](char c) {
        return contains(perfbridge::Naming::separators, {&c, 1});
      },
      ',');
  perfbridge::Naming naming;
  for (const std::string_view word : split(words, ',')) {
    if (naming.set(word)) continue;
    if (!lenient) {
      throw Error("unknown naming option " + in_quotes(word) + ". The options are " +
                  perfbridge::Naming::choices() + ".");
    }
    say_once("left out " + in_quotes(word) + ", which is no naming option.");
  }
  return naming;
}

int for_every_jvm(const std::function<void(control::Process)>& use) {
  const std::vector<control::Jvm> jvms = control::list_jvms();
  if (jvms.empty()) throw Error("no JVM is running. Start it first, or use -agentpath.");
  int left_out = 0;
  for (const control::Jvm& jvm : jvms) {
    try {
      if (auto process = control::Process::open(jvm.pid)) use(std::move(*process));
    } catch (const Error& error) {
      print_note(error.what());
      ++left_out;
    }
  }
  return left_out;
}

void say_once(const std::string& text) {
  static std::set<std::string> said;
  if (said.insert(text).second) print_note(text);
}

Command perf_map_command() {
  return {.name = "perf map",
          .summary =
              "Write /tmp/perf-PID.map, and keep it current until 'jitsight stop'.\n"
              "NAMING is any of " +
              perfbridge::Naming::choices() + ".",
          .usage = "[--once] (-p PID|NAME | --all) [NAMING,...]",
          .options = {pid_option,
                      all_option,
                      {"--once", "", "Write the code that exists, and leave"},
                      {"--lenient", "", "Pass over unknown NAMING words, as perf-map-agent does"}},
          .operands = Operands::files,
          .run = run_map};
}

Command perf_jitdump_command() {
  return {.name = "perf jitdump",
          .summary = "Write a jitdump for 'perf inject -j', until 'jitsight stop'",
          .usage = "[OPTIONS] (-p PID|NAME | --all)",
          .options = {pid_option,
                      all_option,
                      {"-d,--duration", "TIME", "Close it after this long; 0 for at once"},
                      {"--directory", "FOLDER", "Default: .debug/jit in the JVM's HOME"},
                      {"--source-root", "FOLDER", "Make source paths start here"},
                      {"-v,--verbose", "0..5", "What the JVM prints about it (default 2)"}},
          .run = run_jitdump};
}

}  // namespace jitsight::cli
