// Where a recording goes. Nothing that was there before is lost.
#pragma once

#include <string>

#include "base/file.h"

namespace jitsight {

// How every recording starts.
constexpr std::string_view recording_magic = "JITSIGHT";

// Whoever writes a recording holds a lock on it.
bool is_being_recorded(const std::string& path);

// Replaces %p with the pid, %t with the local time, and %% with %.
std::string expand_file_pattern(std::string_view pattern, int pid);

// "out/app.data" becomes "out/app.PID.data".
std::string with_pid(const std::string& path, int pid);

// Throws unless a file can be created at `path`. Changes nothing.
void check_writable(const std::string& path);

struct OutputFile {
  // Keeps an existing file as PATH.old. If another JVM is recording to it, takes `with_pid`
  // instead.
  static OutputFile create(const std::string& path, int pid);

  // Undoes `create`, for a recording that could not start.
  void discard() const;

  std::string path;
  Fd fd;
  bool created = false;
  bool kept_old = false;
};

}  // namespace jitsight
