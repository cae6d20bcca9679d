#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/perf/session.h"

namespace jitsight::cli {
namespace {

// `perf top` tells us nothing of what it sees, so this takes a short look of its own.
void check_interpreter(const PerfSession& session) {
  std::string pids;
  for (const auto& target : session.targets()) {
    pids += (pids.empty() ? "" : ",") + std::to_string(target.process.pid());
  }
  if (pids.empty()) return;
  const TemporaryFolder folder(std::filesystem::temp_directory_path());
  const std::string data = folder.file("look.data");
  InterpreterShare share;
  try {
    control::read_perf({"record", "--no-buildid", "--no-bpf-event", "-F", "499", "-o", data, "-p",
                        pids, "--", "sleep", "0.3"},
                       [](std::string_view) {});
    control::read_perf_samples(data, false, [&](const auto& sample) { share.add(sample); });
  } catch (const Error&) {
    return;  // `perf top` meets the same obstacle, and explains it.
  }
  share.say_if_large();
}

}  // namespace

int perf_top(const control::PerfArguments& typed) {
  if (!typed.command.empty()) {
    throw Error("'perf top' runs no command, such as " + in_quotes(typed.command.front()) +
                ". Give the JVM with -p.");
  }
  if (typed.output || typed.duration || typed.raw || typed.input) {
    throw Error("'perf top' writes no file and has no duration. Use 'jitsight perf record'.");
  }
  control::PerfArguments arguments = typed;
  arguments.map = typed.map.value_or("");
  arguments.all_cpus = typed.targets.empty();
  const PerfSession session(arguments, "");
  check_interpreter(session);

  control::Words words = session.target_words();
  words.insert(words.begin(), "top");
  words.insert(words.end(), arguments.for_perf.begin(), arguments.for_perf.end());
  return control::run_perf(words);
}

}  // namespace jitsight::cli
