#include "base/perf_probe.h"

#include <sys/ioctl.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace jitsight {
namespace {

// Some sandboxes and hypervisors accept a watchpoint and then never fire it.
bool moves_and_fires(const Fd& watchpoint) {
  volatile char byte = 0;
  perf_event_attr moved =
      breakpoint_event(reinterpret_cast<std::uintptr_t>(&byte), HW_BREAKPOINT_RW);
  moved.disabled = false;
  if (::ioctl(watchpoint.get(), PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &moved) != 0) return false;
  byte = 1;
  ::ioctl(watchpoint.get(), PERF_EVENT_IOC_DISABLE, 0);
  std::uint64_t count = 0;
  const bool fired = ::read(watchpoint.get(), &count, sizeof count) > 0 && count > 0;
  errno = ENODEV;
  return fired;
}

std::string pmu_file(const std::string& name) {
  return std::string(trim(read_file("/sys/bus/event_source/devices/" + name).value_or("")));
}

perf_event_attr precise_event(std::uint32_t type, std::uint64_t config) {
  perf_event_attr event{};
  event.type = type;
  event.config = config;
  event.sample_period = 1 << 20;
  event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
  event.precise_ip = 2;
  event.disabled = true;
  return event;
}

std::optional<PmuEvents> candidate_pmu_events() {
  // IBS tags any operation, gives an address only for an access, and cannot leave out the kernel.
  if (const auto ibs = parse_integer<std::uint32_t>(pmu_file("ibs_op/type"))) {
    constexpr std::uint64_t count_operations = 1 << 19;  // cnt_ctl: not cycles.
    return PmuEvents{"AMD IBS", {precise_event(*ibs, count_operations)}};
  }
  // Only Intel's driver lists mem-stores. These are MEM_INST_RETIRED.ALL_LOADS and ALL_STORES,
  // which carry the data address from Haswell on.
  if (pmu_file("cpu/events/mem-stores").empty()) return std::nullopt;
  PmuEvents pebs{"Intel PEBS",
                 {precise_event(PERF_TYPE_RAW, 0x81d0), precise_event(PERF_TYPE_RAW, 0x82d0)}};
  for (perf_event_attr& event : pebs.events) event.exclude_kernel = event.exclude_hv = true;
  return pebs;
}

}  // namespace

int free_watchpoints() {
  static const char unused = 0;
  std::vector<Fd> held;
  while (std::ssize(held) < watchpoints_per_thread) {
    Fd watchpoint(open_perf_event(
        breakpoint_event(reinterpret_cast<std::uintptr_t>(&unused), HW_BREAKPOINT_RW), 0));
    if (!watchpoint || (held.empty() && !moves_and_fires(watchpoint))) break;
    held.push_back(std::move(watchpoint));
  }
  return int(held.size());
}

std::string explain_perf_denial(int error) {
  const std::string paranoid(trim(read_file("/proc/sys/kernel/perf_event_paranoid").value_or("")));
  if (error == EACCES && parse_integer<int>(paranoid).value_or(0) > 2) {
    return "kernel.perf_event_paranoid is " + paranoid +
           "; 'sudo sysctl kernel.perf_event_paranoid=2' allows them";
  }
  return "perf_event_open: " + describe_errno(error) + "; in a container, see its seccomp profile";
}

std::string explain_no_watchpoints(int error) {
  const std::string need = "the waste events need all four hardware watchpoints, and ";
  switch (error) {
    case ENOSPC:
      return need + "a debugger or another profiler holds some. Detach it and try again.";
    case ENOTTY: return need + "this kernel cannot move them. Use Linux 4.17 or later.";
    case ENODEV:
    case ENOENT:
    case EOPNOTSUPP:
      return need + "this machine or sandbox has none. Use another, or record -e cpu.";
    default: return need + "they are denied (" + explain_perf_denial(error) + ").";
  }
}

std::optional<PmuEvents> find_pmu_events() {
  auto found = candidate_pmu_events();
  const auto opens = [](const perf_event_attr& event) {
    return bool(Fd(open_perf_event(event, 0)));
  };
  return found && std::ranges::all_of(found->events, opens) ? found : std::nullopt;
}

std::optional<perf_event_attr> find_miss_event() {
  constexpr std::uint64_t mem_load_retired_l1_miss = 0x08d1;
  const auto pmu = candidate_pmu_events();
  if (!pmu) return std::nullopt;
  perf_event_attr event = pmu->events.front();
  if (event.type == PERF_TYPE_RAW) {
    event.config = mem_load_retired_l1_miss;
  } else {
    event.sample_type |= PERF_SAMPLE_DATA_SRC;
  }
  return Fd(open_perf_event(event, 0)) ? std::optional(event) : std::nullopt;
}

}  // namespace jitsight
