#include "control/activity.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"

namespace jitsight::control {
namespace {

bool names_status_file(const std::string& target) {
  return target == "/memfd:" + std::string(status_file_name) + std::string(deleted_mark);
}

// The JVM may put anything behind that number at any time, and root may be the one who reads it.
std::optional<AgentStatus> read_status(const std::string& link) {
  constexpr std::size_t longest = 16 << 10;
  const Fd file(::open(link.c_str(), O_PATH | O_CLOEXEC));
  struct stat state {};
  if (::fstat(file.get(), &state) != 0 || !S_ISREG(state.st_mode) ||
      !names_status_file(read_link(path_of(file)))) {
    return std::nullopt;
  }
  // The agent may be halfway through writing it.
  std::optional<std::string> text;
  for (int tries = 0; tries < 10; ++tries) {
    const auto earlier = std::exchange(text, read_file(path_of(file), longest));
    if (text && text == earlier && !text->empty()) return AgentStatus::parse(*text);
  }
  return std::nullopt;
}

}  // namespace

Activity read_activity(const Process& process) {
  Activity activity;
  for (const int fd : numbered_entries(process.path("fd"))) {
    const std::string link = process.path("fd/" + std::to_string(fd)), target = read_link(link);
    const std::string_view name = base_name(target);
    if (names_status_file(target)) activity.status = read_status(link);
    if (name.starts_with("perf-") && name.ends_with(".map")) activity.map_file = printable(target);
    if (name.starts_with("jit-") && name.ends_with(".dump")) activity.dump_file = printable(target);
  }
  return activity;
}

}  // namespace jitsight::control
