// The fields of an x86-64 instruction. This decoder is small enough to stay cheap in a signal
// handler, where every line of a table is a cache miss.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "arch/registers.h"
#include "base/memory.h"

namespace jitsight::arch {

// The prefix that selects among vector instructions, in the order of VEX.pp.
enum class Prefix : std::uint8_t { none, x66, xf3, xf2 };

struct Encoding {
  bool valid() const { return length != 0; }
  bool wide() const { return rex & 8; }
  Reg in_opcode() const { return Reg((opcode & 7) | (rex & 1) << 3); }

  // Of an ordinary integer instruction that is not a byte form.
  unsigned operand_bytes() const { return wide() ? 8 : narrow ? 2 : 4; }

  std::int64_t immediate = 0;
  std::int32_t displacement = 0;
  std::uint8_t length = 0;
  std::uint8_t map = 0;  // 0: one byte, 1: 0F, 2: 0F 38, 3: 0F 3A, 5 and 6: half precision.
  std::uint8_t opcode = 0;
  std::uint8_t rex = 0;
  std::uint8_t extension = 0;  // The three bits of ModRM.reg.
  std::uint8_t scale = 0;      // As a shift.
  std::uint8_t vector_bytes = 16;
  Prefix prefix = Prefix::none;
  Reg reg = Reg::none;
  Reg rm = Reg::none;  // If the operand is a register.
  Reg base = Reg::none, index = Reg::none;
  Reg vex_reg = Reg::none;
  bool in_memory = false;  // The ModRM operand.
  bool from_pc = false;
  bool narrow = false;  // The operand-size prefix.
  bool locked = false;
  bool vector = false;       // VEX or EVEX.
  bool odd_address = false;  // In another segment, or of 32 bits.
  bool short_address = false;

  // EVEX only.
  bool evex = false;
  bool scaled_displacement = false;  // To be multiplied by the size of the access.
  bool masked = false;
  bool broadcast = false;  // Or, between registers, a rounding mode.
  bool high_reg = false, high_rm = false, high_vex_reg = false;
};

// Enough for the decoder to read ahead without checking bounds. An instruction has at most 15.
constexpr std::size_t decode_window = 32;

// In place, because copying the fields that were just written one by one would stall.
void decode(std::span<const std::uint8_t, decode_window> bytes, Encoding& e) noexcept;

inline Encoding decode(std::span<const std::uint8_t, decode_window> bytes) noexcept {
  Encoding e;
  decode(bytes, e);
  return e;
}

// The general registers that it may write, apart from rsp in a push, pop, call or return.
RegSet clobbers_of(const Encoding& e) noexcept;

// Decodes instructions from a Memory, through a buffer.
class CodeReader {
 public:
  explicit CodeReader(const Memory& memory) : memory_(memory) {}

  void read(Address pc, Encoding& e) noexcept;
  Encoding at(Address pc) noexcept {
    Encoding e;
    read(pc, e);
    return e;
  }

 private:
  static constexpr std::size_t buffered = 64;

  const Memory& memory_;
  Address begin_;
  std::size_t readable_ = 0;
  std::array<std::uint8_t, buffered + decode_window> bytes_{};
};

}  // namespace jitsight::arch
