#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/words.h"
#include "control/process/jvm.h"
#include "control/record/running_jvm.h"

namespace jitsight::cli {
namespace {

int run(const Arguments& arguments) {
  const auto target = arguments.value("pid");
  if (!target) throw Error("stop needs -p PID|NAME. 'jitsight ps' shows which JVMs are recording.");
  const control::Process process = control::find_process(*target);
  const control::Stopped stopped = control::stop_agent(process);
  if (!stopped.recording.empty()) {
    print_note(fmt::format("stopped recording process {}, and wrote {}", process.pid(),
                           printable(stopped.recording)));
  }
  for (const std::string& path : stopped.perf_files) {
    print_note(fmt::format("closed {} of process {}", printable(path), process.pid()));
  }
  for (const std::string& caveat : stopped.caveats) print_note(printable(caveat));
  for (const std::string& problem : stopped.problems) print_note(printable(problem));
  return stopped.problems.empty() ? 0 : 1;
}

}  // namespace

Command stop_command() {
  return {.name = "stop",
          .summary = "End a JVM's recording, perf map and jitdump, and leave the JVM running",
          .usage = "-p PID|NAME",
          .options = {{"-p,--pid", "PID|NAME", "The JVM; 'jitsight ps' lists them"}},
          .run = run};
}

}  // namespace jitsight::cli
