// A small x86-64 decoder for the signal handler. It gives the length of any instruction, and the
// meaning of only those that build frames, tear them down or change the flow of control.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/memory.h"
#include "x86/registers.h"

namespace jitsight::x86 {

enum class Op : std::uint8_t {
  other,         // Changes at most the registers in `clobbers`.
  invalid,       // Also hlt, int3 and ud2: nothing runs after it.
  push,          // `reg`, or something unknown if that is none.
  pop,           // Likewise.
  load_address,  // reg = base + value, or reg = value if base is none. Also mov, add and sub.
  load,          // reg = [base + value]
  store,         // [base + value] = reg
  mask,          // reg &= value
  leave,
  ret,
  call,  // Direct: the target is `value` bytes after the instruction.
  jump,
  branch,
  call_indirect,  // Through `reg`, or through memory if that is none.
  jump_indirect,
};

struct StackEffect {
  Op op = Op::invalid;
  std::uint8_t length = 1;
  Reg reg = Reg::none;
  Reg base = Reg::none;
  RegSet clobbers = 0;
  std::int64_t value = 0;
};

// Enough for the decoder to read ahead without checking bounds. An instruction has at most 15.
constexpr std::size_t decode_window = 32;

StackEffect decode_stack_effect(std::span<const std::uint8_t, decode_window> bytes) noexcept;

// Decodes instructions from a Memory, through a buffer.
class CodeReader {
 public:
  explicit CodeReader(const Memory& memory) : memory_(memory) {}

  StackEffect at(Address pc) noexcept;

 private:
  static constexpr std::size_t buffered = 64;

  const Memory& memory_;
  Address begin_;
  std::size_t readable_ = 0;
  std::array<std::uint8_t, buffered + decode_window> bytes_{};
};

// Whether the bytes before `pc` can be a call, as they must be if `pc` is a return address.
bool follows_call(const Memory& memory, Address pc) noexcept;

// The target of the call before `pc`, if it is direct or HotSpot's `movabs r10; call r10`.
std::optional<Address> called_before(const Memory& memory, Address pc) noexcept;

}  // namespace jitsight::x86
