// The events of Linux perf and libpfm4, by name. The command and the agent ask in the same way.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitsight {

struct Counter {
  std::string name;  // With its modifiers, as reports show it.
  perf_event_attr event{};
  std::uint64_t default_period = 0, least_period = 1;
  bool needs_kernel = false;  // It only ever happens there.
};

// "page-faults", "L1-dcache-load-misses:u", "r82d0", "cpu/event=0xd0,umask=0x82/pp",
// "sched:sched_wakeup" or "MEM_UOPS_RETIRED:ALL_STORES:precise=2". Empty if this machine knows no
// such name. Throws if a modifier or a term is malformed.
std::optional<Counter> find_counter(std::string_view name);

// The event as this process may open it: without the kernel, if that is denied. Otherwise throws,
// with the cause and what works in its place.
perf_event_attr usable_event(std::string_view name);
bool is_usable(const Counter& counter);

// Those of perf's own names that can be sampled here.
std::vector<std::string> usable_counters();

// Sentences for a message about an event that this machine lacks.
std::string suggest_in_place_of(std::string_view name);

}  // namespace jitsight
