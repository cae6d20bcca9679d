#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <optional>

#include "arch/value.h"
#include "base/address.h"
#include "base/ids.h"

namespace jitsight::arch {

// In the order of the instruction encoding.
// clang-format off
enum class Reg : std::uint8_t {
  rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, none
};
// clang-format on

// A set of registers, one bit for each.
using RegSet = std::uint16_t;
constexpr RegSet bit(Reg reg) { return RegSet(1U << raw(reg)); }

// Where each Reg is in a signal context.
constexpr std::array<int, 16> context_slots = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                               REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15};

// All that a step needs to know about a frame that is making a call.
struct Frame {
  Address pc, sp, fp;

  bool operator==(const Frame&) const = default;
};

// The general registers, as far as they are known: all in the interrupted frame, few in a caller.
class Registers {
 public:
  Registers() = default;

  explicit Registers(Frame frame) : pc(frame.pc) {
    set(Reg::rsp, frame.sp);
    set(Reg::rbp, frame.fp);
  }

  explicit Registers(const ucontext_t& context)
      : pc{std::uint64_t(context.uc_mcontext.gregs[REG_RIP])}, known_(0xffff) {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] = {std::uint64_t(context.uc_mcontext.gregs[context_slots[i]])};
    }
  }

  std::optional<Address> get(Reg reg) const {
    if (!(known_ & bit(reg))) return std::nullopt;
    return values_[raw(reg)];
  }

  void set(Reg reg, std::optional<Address> value) {
    if (!value || reg == Reg::none) return forget(bit(reg));
    values_[raw(reg)] = *value;
    known_ |= bit(reg);
  }

  Value value_of(Reg reg) const {
    return known_ & bit(reg) ? Value(values_[raw(reg)].value) : Value();
  }
  void set_value(Reg reg, std::uint64_t value) {
    values_[raw(reg)] = {value};
    known_ |= bit(reg);
  }

  void forget(RegSet regs) { known_ &= ~regs; }

  // An unknown sp or fp is 0, which no stack contains.
  Frame frame() const {
    return {pc, get(Reg::rsp).value_or(Address{}), get(Reg::rbp).value_or(Address{})};
  }

  Address pc;

 private:
  std::array<Address, 16> values_{};
  RegSet known_ = 0;
};

}  // namespace jitsight::arch
