#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string_view>

#include "base/error.h"
#include "base/file.h"

namespace jitsight::control {

// Positioned at its start. /proc shows it as "/memfd:NAME (deleted)".
inline Fd file_in_memory(std::string_view contents, const char* name = "jitsight") {
  Fd file(::memfd_create(name, MFD_CLOEXEC));
  if (!file || !write_all(file.get(), contents))
    throw Error("cannot make a file in memory: " + describe_errno());
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

}  // namespace jitsight::control
