#include "control/process/process.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"

namespace jitsight::control {
namespace {

template <typename T>
std::vector<T> numbers_in(std::string_view status, std::string_view key, char separator = '\t') {
  std::vector<T> numbers;
  for (const std::string_view word : split(status_field(status, key), separator)) {
    if (const auto number = parse_integer<T>(word)) numbers.push_back(*number);
  }
  return numbers;
}

// The ids come as real, effective, saved. What cannot be read must not pass for root.
unsigned effective_id(std::string_view status, std::string_view key) {
  const auto ids = numbers_in<unsigned>(status, key);
  return ids.size() > 1 ? ids[1] : unsigned(-1);
}

}  // namespace

ProcessStatus ProcessStatus::parse(std::string_view text) {
  const auto number = [&](std::string_view key) {
    return parse_integer<int>(status_field(text, key)).value_or(0);
  };
  const std::string_view state = status_field(text, "State");
  const auto pids = numbers_in<int>(text, "NSpid");
  const auto caught = parse_integer<std::uint64_t>(status_field(text, "SigCgt"), 16).value_or(0);
  return {
      .name = std::string(status_field(text, "Name")),
      .state = state.empty() ? 'X' : state.front(),
      .thread_group = number("Tgid"),
      .parent = number("PPid"),
      .threads = number("Threads"),
      .inner_pid = pids.empty() ? number("Pid") : pids.back(),
      .user = {effective_id(text, "Uid"), effective_id(text, "Gid"),
               numbers_in<gid_t>(text, "Groups", ' ')},
      .catches_quit = (caught >> (SIGQUIT - 1) & 1) != 0,
      .capabilities = parse_integer<std::uint64_t>(status_field(text, "CapEff"), 16).value_or(0),
      .in_inner_namespace = pids.size() > 1};
}

std::optional<Process> Process::open(int pid) {
  Fd folder(::open(("/proc/" + std::to_string(pid)).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return std::nullopt;
  return Process(pid, std::move(folder));
}

std::string Process::path(std::string_view entry) const {
  return path_of(folder_) + "/" + std::string(entry);
}

std::optional<ProcessStatus> Process::status() const {
  const ProcessStatus status = ProcessStatus::parse(read_file(path("status")).value_or(""));
  if (status.state == 'X' || status.state == 'Z') return std::nullopt;
  return status;
}

Nanos Process::age() const {
  // The start time is field 22. Field 2 is the name, which may hold spaces and parentheses.
  constexpr std::size_t start_time = 22 - 3;
  const std::string stat = read_file(path("stat")).value_or("");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  const auto ticks =
      fields.size() > start_time ? parse_integer<std::int64_t>(fields[start_time]) : std::nullopt;
  const Nanos tick = Nanos(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK);
  return read_clock(CLOCK_BOOTTIME) - ticks.value_or(0) * tick;
}

std::vector<std::string> Process::command_line() const {
  return words_in(read_file(path("cmdline")).value_or(""));
}

std::vector<std::string> words_in(const std::string& text) {
  std::vector<std::string> words;
  for (std::size_t begin = 0; begin < text.size(); begin += words.back().size() + 1) {
    words.emplace_back(text.c_str() + begin);
  }
  return words;
}

std::vector<std::string> Process::thread_names() const {
  std::vector<std::string> names;
  for (const int tid : numbered_entries(path("task"))) {
    const auto name = read_file(path("task/" + std::to_string(tid) + "/comm"));
    if (name) names.emplace_back(trim(*name));
  }
  return names;
}

std::optional<std::vector<std::string>> Process::mapped_files() const {
  const auto maps = read_file(path("maps"));
  return maps ? std::optional(files_in_maps(*maps)) : std::nullopt;
}

std::vector<std::string> files_in_maps(std::string_view maps) {
  std::vector<std::string> files;
  for (const std::string_view line : split(maps, '\n')) {
    const std::size_t slash = line.find('/');
    if (slash == std::string_view::npos) continue;
    const std::string_view file = line.substr(slash);
    if (files.empty() || files.back() != file) files.emplace_back(file);
  }
  return files;
}

std::string container_id(std::string_view cgroups) {
  constexpr std::size_t id_digits = 64, shown_digits = 12;
  std::string_view id;
  for (std::size_t begin = 0; begin < cgroups.size();) {
    const std::size_t end =
        std::min(cgroups.find_first_not_of("0123456789abcdef", begin), cgroups.size());
    // The last one is the innermost.
    if (end - begin == id_digits) id = cgroups.substr(begin, shown_digits);
    begin = end + 1;
  }
  return std::string(id);
}

bool descends_from(int pid, int ancestor) {
  while (pid > 0 && pid != ancestor) {
    const auto process = Process::open(pid);
    const auto status = process ? process->status() : std::nullopt;
    pid = status ? status->parent : 0;
  }
  return pid == ancestor;
}

std::string user_name(uid_t uid) {
  const passwd* entry = ::getpwuid(uid);
  return entry ? entry->pw_name : std::to_string(uid);
}

std::string path_of(const Fd& fd) { return "/proc/self/fd/" + std::to_string(fd.get()); }

bool is_same_file(const std::string& one, const std::string& other) {
  struct stat first {
  }, second{};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace jitsight::control
