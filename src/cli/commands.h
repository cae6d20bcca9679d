// Each of these is in the file of its name.
#pragma once

#include "cli/command.h"

namespace jitsight::cli {

// Reading recordings.

// Making them.

}  // namespace jitsight::cli
