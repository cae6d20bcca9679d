// Has a running JVM write a perf map or a jitdump.
#pragma once

#include <string>
#include <vector>

#include "control/process/process.h"
#include "perfbridge/options.h"

namespace jitsight::control {

struct PerfFile {
  std::string path;  // As we see it.
  bool is_live = false, was_running = false;
  std::vector<std::string> notices{};
};

// `options` asks for one of the two. Returns when the file holds the code that exists.
PerfFile request_perf_file(const Process& process, const perfbridge::Options& options);

// The options as the agent reads them, without the folders, which may hold commas.
std::string to_option_string(const perfbridge::Options& options);

// A path to the file that the process calls `path`.
std::string outer_path(int pid, const std::string& path);

}  // namespace jitsight::control
