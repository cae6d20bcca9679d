#pragma once

#include <string_view>

#include "base/bytecodes.h"

namespace jitsight::program {

// As javap prints it.
std::string_view name_of(Opcode opcode);

}  // namespace jitsight::program
