// What an instruction does to the memory that its operand names.
#pragma once

#include <optional>

#include "arch/encoding.h"

namespace jitsight::arch {

struct alignas(4) MemoryUse {
  bool any() const { return reads || writes; }

  std::uint8_t bytes = 0;  // 0 with `any`: more, or in more places, than can be said.
  bool reads = false, writes = false;
};

// Of the ModRM operand. Pushes, pops and string instructions have others.
MemoryUse memory_use(const Encoding& e) noexcept;

// SSE, AVX and their kin, as against instructions on general registers, which may use VEX too.
bool uses_vector_registers(const Encoding& e) noexcept;

// `movs`, `stos` and `lods`: the size of one element, or 0 for any other instruction.
unsigned string_element_bytes(const Encoding& e) noexcept;

// `next` is the address of the next instruction.
inline Value operand_address(const Encoding& e, unsigned bytes, const Registers& registers,
                             Address next) noexcept {
  const Value base =
      e.base == Reg::none ? Value(e.from_pc ? next.value : 0) : registers.value_of(e.base);
  const Value index = e.index == Reg::none ? Value(0) : registers.value_of(e.index);
  if (!base || !index) return std::nullopt;
  return *base + (*index << e.scale) +
         std::int64_t{e.displacement} * (e.scaled_displacement ? bytes : 1);
}

// The access that has just set off a watchpoint on `byte`.
struct PastAccess {
  AddressRange bytes;  // Of a string instruction, the element.
  bool reads, writes;
  bool tests_bits;           // `test $mask, operand`
  bool is_floating = false;  // Of one float or double.
};

// The processor reports only the pc after the instruction. Empty if none before it fits.
std::optional<PastAccess> find_past_access(const Memory& memory, const Registers& after,
                                           bool zero_flag, Address byte) noexcept;

}  // namespace jitsight::arch
