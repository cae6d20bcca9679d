#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "base/file.h"

namespace jitsight::tests {

class MemoryFile {
 public:
  Fd open() const { return Fd(::dup(file_.get())); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }
  std::string bytes() const { return read_file(path()).value(); }

 private:
  Fd file_{::memfd_create("test", MFD_CLOEXEC)};
};

}  // namespace jitsight::tests
