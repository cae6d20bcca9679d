// The handler for SIGSEGV and SIGBUS. Once installed it stays, because another library may have
// chained its own handler to it.
#pragma once

#include <cstdint>

namespace jitsight::sampling {

// Goes in front of HotSpot's handlers, and passes on all faults but ours.
void install_fault_guard() noexcept;

// False if it was never installed, or if another handler would now see a fault first.
bool fault_guard_is_first() noexcept;

// From the kernel itself: with libjsig loaded, sigaction only tells what is chained. SIG_DFL is 0
// and SIG_IGN is 1.
std::uintptr_t installed_handler(int signal) noexcept;

}  // namespace jitsight::sampling
