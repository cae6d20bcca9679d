// Another process, as /proc shows it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/time.h"

namespace jitsight::control {

// Effective ids.
struct User {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
};

struct ProcessStatus {
  static ProcessStatus parse(std::string_view text);

  std::string name;
  char state = 'X';
  int thread_group = 0, parent = 0, threads = 0;
  int inner_pid = 0;  // In its own pid namespace.
  User user;
  bool catches_quit = false;
  std::uint64_t capabilities = 0;   // The effective ones.
  bool in_inner_namespace = false;  // Its pid namespace lies below ours.
};

// Holds the folder in /proc open, so that a later process with the same pid is never mistaken for
// this one: once it has gone, every read fails.
class Process {
 public:
  static std::optional<Process> open(int pid);

  int pid() const { return pid_; }
  std::string path(std::string_view entry) const;

  // Empty once it has ended.
  std::optional<ProcessStatus> status() const;
  Nanos age() const;
  std::vector<std::string> command_line() const;
  std::vector<std::string> thread_names() const;

  // Empty, with errno set, if we may not look.
  std::optional<std::vector<std::string>> mapped_files() const;

 private:
  Process(int pid, Fd folder) : pid_(pid), folder_(std::move(folder)) {}

  int pid_;
  Fd folder_;
};

// What /proc appends to the path of a file that has been removed or replaced.
constexpr std::string_view deleted_mark = " (deleted)";

// The words of a file such as /proc/PID/environ, and the files that /proc/PID/maps names.
std::vector<std::string> words_in(const std::string& text);
std::vector<std::string> files_in_maps(std::string_view maps);

// The first digits of the id that Docker, containerd, CRI-O or Podman puts in the name of a
// container's cgroup, from the text of /proc/PID/cgroup. Empty if there is none.
std::string container_id(std::string_view cgroups);

bool descends_from(int pid, int ancestor);

std::string user_name(uid_t uid);

// A path to an open file that no rename or link can redirect.
std::string path_of(const Fd& fd);

bool is_same_file(const std::string& one, const std::string& other);

}  // namespace jitsight::control
