#include "control/process/activity.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "control/process/helper_process.h"

namespace jitsight::control {
namespace {

bool names_status_file(const std::string& target) {
  return target == "/memfd:" + std::string(status_file_name) + std::string(deleted_mark);
}

// The JVM may put anything behind that number at any time.
std::string read_status(const std::string& link) {
  constexpr std::size_t longest = 16 << 10;
  const Fd file(::open(link.c_str(), O_PATH | O_CLOEXEC));
  struct stat state {};
  if (::fstat(file.get(), &state) != 0 || !S_ISREG(state.st_mode) ||
      !names_status_file(read_link(path_of(file)))) {
    return "";
  }
  // The agent may be halfway through writing it.
  std::optional<std::string> text;
  for (int tries = 0; tries < 10; ++tries) {
    const auto earlier = std::exchange(text, read_file(path_of(file), longest));
    if (text && text == earlier && !text->empty()) return text->substr(0, text->find('\0'));
  }
  return "";
}

// The status, the map's path and the jitdump's, each ended by a 0 byte.
std::string read_descriptors(const Process& process) {
  std::string status, map, dump;
  for (const int fd : numbered_entries(process.path("fd"))) {
    const std::string link = process.path("fd/" + std::to_string(fd)), target = read_link(link);
    const std::string_view name = base_name(target);
    if (names_status_file(target)) status = read_status(link);
    if (name.starts_with("perf-") && name.ends_with(".map")) map = target;
    if (name.starts_with("jit-") && name.ends_with(".dump")) dump = target;
  }
  return status + '\0' + map + '\0' + dump + '\0';
}

}  // namespace

Activity read_activity(const Process& process) {
  const auto text = HelperProcess(process).read([&] { return read_descriptors(process); });
  if (!text) return {};
  const std::vector<std::string> words = words_in(*text);
  return {words.at(0).empty() ? std::nullopt : std::optional(AgentStatus::parse(words[0])),
          printable(words.at(1)), printable(words.at(2))};
}

}  // namespace jitsight::control
