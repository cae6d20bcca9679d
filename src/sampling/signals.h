// The agent's signal handlers. Once installed they stay, because a signal may still be on its way,
// and another library may have chained its own handler to ours.
#pragma once

#include <optional>

namespace jitsight::sampling {

// Installs `handle_signal` for `wanted`, or for the first signal that nobody else handles.
// Throws if that is taken.
int claim_signal(std::optional<int> wanted);

bool still_handles(int signal);

// Goes in front of HotSpot's handlers for SIGSEGV and SIGBUS, and passes on all faults but ours.
void install_fault_guard();

// False if it was never installed, or if another handler would now see a fault first.
bool fault_guard_is_first();

}  // namespace jitsight::sampling
