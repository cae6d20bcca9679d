#pragma once

#include "recording/reader.h"

namespace jitsight::profile {

// Adds the kernel's symbols that the agent has left out, if this is the kernel that it ran under.
void add_kernel_symbols(recording::Contents& contents);

}  // namespace jitsight::profile
