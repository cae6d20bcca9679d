// Takes an export to where the user wants it, whole or not at all.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "export/output.h"

namespace jitsight::cli {

using WriteExport = std::function<void(exports::Output&)>;

// If `write` throws or a signal ends the process, the folder stays as it was. Returns the file's
// path, which is another if a JVM is recording to this one.
std::string write_whole_file(const std::string& path, const WriteExport& write);

// To standard output, or to a file in whose name %p stands for `pid`.
void deliver(const std::optional<std::string>& pattern, int pid, const WriteExport& write);

}  // namespace jitsight::cli
