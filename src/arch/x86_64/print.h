// Instructions as text, by Zydis. For the command only: the agent must need nothing but libc.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jitsight::arch {

// The instruction that `bytes` starts with, in Intel's syntax. A jump's target counts from the
// same origin as `offset`.
std::string print_instruction(std::string_view bytes, std::uint64_t offset);

}  // namespace jitsight::arch
