// Linux: Documentation/scheduler/sched-bwc.rst.
#include "agent/events/wall/cpu_limit.h"

#include "agent/core/cgroups.h"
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

CpuLimit::CpuLimit() {
  for (const std::string& folder : cgroup_folders("cpu")) {
    const Periods periods = read_periods(folder + "/cpu.stat");
    if (periods.all > 0) groups_.push_back({folder + "/cpu.stat", periods});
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
