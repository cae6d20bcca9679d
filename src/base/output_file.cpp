#include "base/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace jitsight {
namespace {

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw Error("cannot write " + in_quotes(path) + ": " + cause + ". Choose another output file.");
}

// /dev/stdout and its kin lead to whatever a descriptor is, which can be a regular file. Renaming
// such a link would take it away from the whole machine.
bool names_descriptor(const std::string& path) {
  const std::string target = read_link(path);
  return path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/") ||
         target.starts_with("/proc/self/fd/");
}

}  // namespace

bool is_being_recorded(const std::string& path) {
  const Fd file = open_to_read(path);
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

std::string expand_file_pattern(std::string_view pattern, int pid) {
  std::string path;
  while (!pattern.empty()) {
    const std::string_view next = pattern.substr(0, 2);
    const bool special = next == "%p" || next == "%t" || next == "%%";
    if (next == "%p") {
      path += std::to_string(pid);
    } else if (next == "%t") {
      path += local_time("%Y%m%d-%H%M%S");
    } else {
      path += next.front();
    }
    pattern.remove_prefix(special ? 2 : 1);
  }
  return path;
}

std::string with_pid(const std::string& path, int pid) {
  const std::string_view name = base_name(path);
  const std::size_t dot = name.rfind('.');
  const std::size_t extension = dot == std::string_view::npos || dot == 0 ? 0 : name.size() - dot;
  return std::string(path).insert(path.size() - extension, "." + std::to_string(pid));
}

void check_writable(const std::string& path) {
  struct stat existing {};
  if (::stat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) refuse(path, "it is a folder");
    if (!S_ISREG(existing.st_mode) || names_descriptor(path)) {
      if (::access(path.c_str(), W_OK) != 0) refuse(path, describe_errno());
      return;
    }
  } else if (errno != ENOENT) {
    refuse(path, describe_errno());
  }
  // Permission bits do not tell: root may write anywhere, yet not in /proc or on a read-only mount.
  std::string probe = path.substr(0, path.size() - base_name(path).size()) + ".jitsight-XXXXXX";
  if (!Fd(::mkostemp(probe.data(), O_CLOEXEC))) {
    refuse(path,
           errno == ENOENT ? "its folder does not exist, or takes no files" : describe_errno());
  }
  ::unlink(probe.c_str());
}

OutputFile OutputFile::create(const std::string& path, int pid) {
  OutputFile file;
  file.path = is_being_recorded(path) ? with_pid(path, pid) : path;
  const char* name = file.path.c_str();
  struct stat existing {};
  const bool exists = ::stat(name, &existing) == 0;
  if (exists && S_ISREG(existing.st_mode) && !names_descriptor(path)) {
    if (std::rename(name, (file.path + ".old").c_str()) != 0) {
      refuse(file.path, "the existing file cannot be kept as .old (" + describe_errno() + ")");
    }
    file.kept_old = true;
  }
  file.created = !exists || file.kept_old;
  // O_NONBLOCK only for opening: a FIFO with no reader would hang the JVM's start.
  file.fd = Fd(::open(
      name, O_WRONLY | O_CLOEXEC | O_NONBLOCK | (file.created ? O_CREAT | O_EXCL : 0), 0666));
  if (!file.fd) {
    const std::string cause = describe_errno();
    file.created = false;
    file.discard();
    refuse(file.path, cause);
  }
  ::fcntl(file.fd.get(), F_SETFL, file.created ? 0 : O_APPEND);
  if (file.created) ::flock(file.fd.get(), LOCK_EX | LOCK_NB);
  return file;
}

void OutputFile::discard() const {
  if (created) ::unlink(path.c_str());
  if (kept_old) std::rename((path + ".old").c_str(), path.c_str());
}

}  // namespace jitsight
