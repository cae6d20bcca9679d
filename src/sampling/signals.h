// The sampling signal's handler. Once installed it stays, because a signal may still be on its way,
// and another library may have chained its own handler to ours.
#pragma once

#include <optional>

#include "sampling/fault_guard.h"

namespace jitsight::sampling {

// Installs `handle_signal` for `wanted`, or for the first signal that nobody else handles.
// Throws if that is taken.
int claim_signal(std::optional<int> wanted);

bool still_handles(int signal);

}  // namespace jitsight::sampling
