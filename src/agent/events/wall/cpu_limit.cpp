// Linux: Documentation/admin-guide/cgroup-v2.rst and Documentation/scheduler/sched-bwc.rst.
#include "agent/events/wall/cpu_limit.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

CpuLimit::Periods read_periods(const std::string& file) {
  CpuLimit::Periods periods;
  const std::string text = read_file(file).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const auto value = parse_integer<std::uint64_t>(line.substr(line.find(' ') + 1)).value_or(0);
    if (line.starts_with("nr_periods ")) periods.all = value;
    if (line.starts_with("nr_throttled ")) periods.throttled = value;
  }
  return periods;
}

}  // namespace

// The limit may be on any group above ours, and a container may see only the lower ones.
CpuLimit::CpuLimit() {
  const std::string groups = read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(groups, '\n')) {
    const std::size_t names_at = line.find(':') + 1, path_at = line.find(':', names_at) + 1;
    if (path_at == 0) continue;
    const auto controllers = split(line.substr(names_at, path_at - names_at - 1), ',');
    if (!controllers.empty() && std::ranges::count(controllers, "cpu") == 0) continue;
    std::string folder = controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    const auto add = [&] {
      const Periods periods = read_periods(folder + "/cpu.stat");
      if (periods.all > 0) groups_.push_back({folder + "/cpu.stat", periods});
    };
    add();
    for (const std::string_view name : split(line.substr(path_at), '/')) {
      (folder += '/') += name;
      add();
    }
  }
}

CpuLimit::Periods CpuLimit::periods() {
  Periods most;
  for (Group& group : groups_) {
    const Periods read = read_periods(group.file);
    if (read.all < group.last.all) continue;
    const Periods added{read.all - group.last.all, read.throttled - group.last.throttled};
    group.last = read;
    if (added.throttled >= most.throttled) most = added;
  }
  total_ = {total_.all + most.all, total_.throttled + most.throttled};
  return total_;
}

}  // namespace jitsight::agent
