// Takes an export to where the user wants it, whole or not at all.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "export/output.h"

namespace jitsight::cli {

using WriteExport = std::function<void(exports::Output&)>;

struct Destination {
  std::optional<std::string> pattern;  // Empty for standard output. %p stands for the pid.
  bool force = false;                  // It may replace a file that is no report of ours.
};

// If `write` throws or a signal ends the process, the folder stays as it was. Returns the file's
// path, which is another if a JVM is recording to this one.
std::string write_whole_file(const std::string& path, bool force, const WriteExport& write);

void deliver(const Destination& to, int pid, const WriteExport& write);

}  // namespace jitsight::cli
