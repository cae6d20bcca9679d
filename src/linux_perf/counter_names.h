// Where the names of perf events come from: perf's own list, the kernel's files, and libpfm4.
#pragma once

#include "linux_perf/counters.h"

namespace jitsight {

// The events that perf names on every machine, whether or not it has them.
std::vector<Counter> generic_counters();

// `name` has no modifiers.
std::optional<Counter> look_up_counter(std::string_view name);

}  // namespace jitsight
