// Where a recording or a report goes. Nothing that was there before is lost.
#pragma once

#include <sys/stat.h>

#include <string>

#include "base/file.h"
#include "base/own_output.h"

namespace jitsight {

// Whoever writes a recording holds a lock on it.
bool is_being_recorded(const std::string& path);

// Replaces %p with the pid, %t with the local time, and %% with %.
std::string expand_file_pattern(std::string_view pattern, int pid);

// "out/app.data" becomes "out/app.PID.data".
std::string with_pid(const std::string& path, int pid);

// What an output may take the place of.
struct Replacing {
  OutputKind kind;
  bool anything = false;  // --force
};

// Throws unless a file can be created at `path`, and what is there may be replaced. Changes
// nothing.
void check_writable(const std::string& path, Replacing replacing);

class OutputFile {
 public:
  // Keeps an existing file as `old`, and takes no wider permissions than it has. If another JVM is
  // recording to it, takes `with_pid` instead.
  static OutputFile create(const std::string& path, int pid, Replacing replacing);

  // One of these follows. Until then the output before the last is kept too.
  void commit() const;
  void discard() const;  // Undoes `create`.
  void set_aside();      // The same, but this file stays, under another `path`.

  std::string path;
  std::string old;  // Empty if nothing was there.
  Fd fd;
  bool created = false;

 private:
  void restore() const;

  std::string older_;
  OutputKind kind_{};
};

// Gives `file` no wider permissions than `model` has.
void narrow_permissions(int file, const struct stat& model);

}  // namespace jitsight
