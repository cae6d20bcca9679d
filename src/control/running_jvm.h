// Starts and stops recordings in a JVM that is already running.
#pragma once

#include <string>

#include "control/process.h"
#include "control/recorder.h"

namespace jitsight::control {

// Returns when the time is up, on Ctrl-C or when the JVM ends; with `detach`, once it has started.
Recording record_running(const Process& process, const Settings& settings, Observer& observer);

// Returns the path of the finished file, as the JVM sees it.
std::string stop_recording(const Process& process);

}  // namespace jitsight::control
