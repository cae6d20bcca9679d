// Starts and stops recordings in a JVM that is already running.
#pragma once

#include <string>
#include <vector>

#include "control/process/process.h"
#include "control/record/recorder.h"

namespace jitsight::control {

// Returns when the time is up, on Ctrl-C or when the JVM ends; with `detach`, once it has started.
// A detached recording that rotates leaves a process behind, which ends with it.
Recording record_running(const Process& process, const Settings& settings, Observer& observer);

// The paths of the finished files, as the JVM sees them.
struct Stopped {
  std::string recording;  // Empty if there was none.
  std::vector<std::string> perf_files, caveats, problems;
};

// Ends the recording, the perf map and the jitdump; with `only`, the "perfmap" or the "jitdump".
Stopped stop_agent(const Process& process, const std::string& only = "");

// They are to be held during an attach, which must not be left half done.
std::vector<int> ending_signals();

}  // namespace jitsight::control
