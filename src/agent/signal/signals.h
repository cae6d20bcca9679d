// The sampling signal's handler. Once installed it stays, because a signal may still be on its way,
// and another library may have chained its own handler to ours.
#pragma once

#include <optional>

#include "agent/signal/fault_guard.h"
#include "base/time.h"

namespace jitsight::sampling {

// Installs `handle_signal` for `wanted`, or for the first signal that nobody else handles.
// Throws if that is taken.
int claim_signal(std::optional<int> wanted);

// Also takes the SIGTRAP of perf events, and passes on any other. Throws if that is not possible.
void claim_perf_traps();

bool still_handles(int signal);

// What one watchpoint's signal takes from the calling thread, without the handler's work. No
// sampler may be active.
Nanos measure_trap_cost(int signal);

}  // namespace jitsight::sampling
