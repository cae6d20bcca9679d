// What a recording has to notice within a tenth of a second. Waking a thread for that costs ten
// times as much as the checks, so a handler that runs anyway makes them.
#pragma once

#include <cstddef>

#include "base/time.h"

namespace jitsight::sampling {

struct Sampler;

// Does nothing if another handler has just done it. Wakes the drain thread if threads have come or
// gone that it does not know about, or if one waits for watchpoints.
void run_periodic_checks(Sampler& sampler, Nanos time) noexcept;

std::size_t count_threads() noexcept;

}  // namespace jitsight::sampling
