// The parts of `jitsight perf`.
#pragma once

#include <functional>
#include <string>

#include "cli/command.h"
#include "control/perf/arguments.h"
#include "control/perf/files.h"

namespace jitsight::cli {

Command perf_map_command();
Command perf_jitdump_command();

// Each returns the exit status.
int perf_record(const control::PerfArguments& arguments);
int perf_top(const control::PerfArguments& arguments);
int perf_flames(const control::PerfArguments& arguments);

// A list of perf-map-agent's options. Any other word is an error, or if `lenient` a notice.
perfbridge::Naming parse_naming(std::string words, bool lenient);

// Calls `use` for each JVM that may be attached to, and says why for each of the others.
// Returns how many were left out.
int for_every_jvm(const std::function<void(control::Process)>& use);

// Says each text only the first time.
void say_once(const std::string& text);

}  // namespace jitsight::cli
