// Accesses by the instructions around the pc of an interrupted thread.
#pragma once

#include "arch/access.h"

namespace jitsight::arch {

struct NearbyAccess {
  Address pc;
  Value address;  // Unknown if a register that it depends on has changed since.
  std::uint8_t bytes;
  bool writes;
  std::array<Address, 3> pointers;  // Some of which may refer to the object.
  bool is_null_check = false;       // The interpreter's, which compares with the first word.
};

// What the instruction at `pc` does if `registers` are those before it. Empty unless it has an
// ordinary operand in memory.
std::optional<NearbyAccess> access_at(const Encoding& e, Address pc,
                                      const Registers& registers) noexcept;

// By the instruction that has just run.
std::optional<NearbyAccess> last_access(const Memory& memory, const Registers& after) noexcept;

// The access in `heap` that a timer tick has most likely waited for. An interrupt is taken between
// instructions, so the pc is at a slow one or just after it.
std::optional<NearbyAccess> stalled_access(const Memory& memory, const Registers& now,
                                           AddressRange heap) noexcept;

}  // namespace jitsight::arch
