// The events of Linux perf and libpfm4, by name. The command and the agent ask in the same way.
#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitsight {

struct Counter {
  std::uint64_t nearest_period(std::uint64_t wanted) const {
    return (std::max(wanted, least_period) + period_step - 1) / period_step * period_step;
  }

  std::string name;  // With its modifiers, as reports show it.
  perf_event_attr event{};
  std::uint64_t default_period = 0, least_period = 1, period_step = 1;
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

// On a hybrid processor a generic event counts on the fast cores only, unless it is opened once for
// each kind. Other processors have no such types.
std::vector<std::uint32_t> hybrid_core_types();
std::vector<perf_event_attr> for_each_kind_of_core(const perf_event_attr& event,
                                                   std::span<const std::uint32_t> core_types);

}  // namespace jitsight
