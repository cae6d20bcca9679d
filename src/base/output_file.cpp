#include "base/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/error.h"
#include "base/ids.h"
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

void check_replaceable(const std::string& path, Replacing replacing) {
  if (replacing.anything || origin_of(path, replacing.kind) != Origin::foreign) return;
  constexpr const char* kinds[] = {"recording of jitsight's", "report as jitsight wrote it",
                                   "recording of perf's"};
  throw Error(in_quotes(path) + " exists, and is no " + kinds[raw(replacing.kind)] +
              ". Choose another output file, or replace it with --force.");
}

// `stem`, or `stem` with a number if a file of that name is not ours to replace.
std::string spare_name(const std::string& stem, OutputKind kind) {
  for (int number = 1;; ++number) {
    const std::string name = number == 1 ? stem : stem + "." + std::to_string(number);
    struct stat existing {};
    if (::lstat(name.c_str(), &existing) != 0 ||
        (S_ISREG(existing.st_mode) && origin_of(name, kind) == Origin::own)) {
      return name;
    }
  }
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

void check_writable(const std::string& path, Replacing replacing) {
  struct stat existing {};
  if (::stat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) refuse(path, "it is a folder");
    if (!S_ISREG(existing.st_mode) || names_descriptor(path)) {
      if (::access(path.c_str(), W_OK) != 0) refuse(path, describe_errno());
      return;
    }
    check_replaceable(path, replacing);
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

// Another group may have other members.
void narrow_permissions(int file, const struct stat& model) {
  struct stat own {};
  ::fstat(file, &own);
  const bool has_group = own.st_gid == model.st_gid || ::fchown(file, -1, model.st_gid) == 0;
  const mode_t for_all = (model.st_mode & 7) * 011;
  ::fchmod(file,
           own.st_mode & 0777 & (has_group ? model.st_mode : (model.st_mode & 0700) | for_all));
}

OutputFile OutputFile::create(const std::string& path, int pid, Replacing replacing) {
  OutputFile file;
  file.kind_ = replacing.kind;
  file.path = is_being_recorded(path) ? with_pid(path, pid) : path;
  const char* name = file.path.c_str();
  struct stat existing {};
  const bool exists = ::stat(name, &existing) == 0;
  const bool replaces = exists && S_ISREG(existing.st_mode) && !names_descriptor(path);
  if (replaces) {
    check_replaceable(file.path, replacing);
    const std::string old = spare_name(file.path + ".old", replacing.kind),
                      older = spare_name(file.path + ".older", replacing.kind);
    if (std::rename(old.c_str(), older.c_str()) == 0) file.older_ = older;
    file.old = old;
    if (std::rename(name, old.c_str()) != 0) {
      const std::string cause = describe_errno();
      std::rename(file.older_.c_str(), old.c_str());
      refuse(file.path, "the existing file cannot be kept as .old (" + cause + ")");
    }
  }
  file.created = !exists || replaces;
  // O_NONBLOCK only for opening: a FIFO with no reader would hang the JVM's start.
  file.fd =
      Fd(::open(name, O_WRONLY | O_CLOEXEC | O_NONBLOCK | (file.created ? O_CREAT | O_EXCL : 0),
                replaces ? existing.st_mode & 0666 : 0666));
  if (!file.fd) {
    const std::string cause = describe_errno();
    file.restore();
    refuse(file.path, cause);
  }
  if (replaces) narrow_permissions(file.fd.get(), existing);
  ::fcntl(file.fd.get(), F_SETFL, file.created ? 0 : O_APPEND);
  if (file.created) ::flock(file.fd.get(), LOCK_EX | LOCK_NB);
  return file;
}

void OutputFile::commit() const {
  if (!older_.empty()) ::unlink(older_.c_str());
}

void OutputFile::restore() const {
  if (old.empty() || std::rename(old.c_str(), path.c_str()) != 0 || older_.empty()) return;
  std::rename(older_.c_str(), old.c_str());
}

void OutputFile::discard() const {
  if (created) ::unlink(path.c_str());
  restore();
}

void OutputFile::set_aside() {
  // An empty file, as mktemp makes, was put there to be replaced.
  struct stat earlier {};
  if (old.empty() || ::stat(old.c_str(), &earlier) != 0 || earlier.st_size == 0) return commit();
  const std::string failed = spare_name(path + ".failed", kind_);
  if (std::rename(path.c_str(), failed.c_str()) != 0) return;
  restore();
  path = failed;
  old.clear();
  older_.clear();
}

}  // namespace jitsight
