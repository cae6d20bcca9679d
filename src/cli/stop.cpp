#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "control/jvm.h"
#include "control/running_jvm.h"

namespace jitsight::cli {
namespace {

int run(const Arguments& arguments) {
  const auto target = arguments.value("pid");
  if (!target) throw Error("stop needs -p PID|NAME. 'jitsight ps' shows which JVMs are recording.");
  const control::Process process = control::find_process(*target);
  const std::string path = control::stop_recording(process);
  fmt::print(stderr, "jitsight: stopped recording process {}, and wrote {}\n", process.pid(),
             printable(path));
  return 0;
}

}  // namespace

Command stop_command() {
  return {.name = "stop",
          .summary = "End the recording of a running JVM, and leave the JVM running",
          .usage = "-p PID|NAME",
          .options = {{"-p,--pid", "PID|NAME", "The JVM; 'jitsight ps' lists them"}},
          .run = run};
}

}  // namespace jitsight::cli
