// The kernel's functions, from /proc/kallsyms. Producing that file takes the kernel tens of
// milliseconds, so ask for many addresses at once.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "native/symbol.h"

namespace jitsight::native {

// The functions that cover the sorted `addresses`, each once. None where the kernel hides them.
std::vector<Symbol> find_kernel_symbols(std::span<const std::uint64_t> addresses,
                                        const std::string& path = "/proc/kallsyms");

// The kernel's addresses mean the same for as long as this does. Empty if it is not known.
std::string boot_id();

}  // namespace jitsight::native
