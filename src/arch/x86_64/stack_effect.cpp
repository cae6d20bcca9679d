#include "arch/stack_effect.h"

namespace jitsight::arch {
namespace {

StackEffect effect(Op op, Reg reg = Reg::none, Reg base = Reg::none, std::int64_t value = 0) {
  return {.op = op, .reg = reg, .base = base, .value = value};
}

StackEffect relative(Op op, const Encoding& e) {
  return effect(op, Reg::none, Reg::none, e.immediate);
}

// Moves and arithmetic on whole 64-bit registers.
StackEffect wide_effect(const Encoding& e) {
  const bool to_register = e.rm != Reg::none,
             plain_memory = e.base != Reg::none && e.index == Reg::none && !e.odd_address;
  switch (e.opcode) {
    case 0x89:
      if (to_register) return effect(Op::load_address, e.rm, e.reg);
      if (plain_memory) return effect(Op::store, e.reg, e.base, e.displacement);
      break;
    case 0x8b:
      if (to_register) return effect(Op::load_address, e.reg, e.rm);
      if (plain_memory) return effect(Op::load, e.reg, e.base, e.displacement);
      break;
    case 0x8d:
      if (plain_memory) return effect(Op::load_address, e.reg, e.base, e.displacement);
      break;
    case 0x81:
    case 0x83:
      if (!to_register) break;
      if (e.extension == 0) return effect(Op::load_address, e.rm, e.rm, e.immediate);
      if (e.extension == 5) return effect(Op::load_address, e.rm, e.rm, -e.immediate);
      if (e.extension == 4) return effect(Op::mask, e.rm, Reg::none, e.immediate);
      break;
    default:
      if (e.opcode >> 3 != 0xb8 >> 3) break;
      return effect(Op::load_address, e.in_opcode(), Reg::none, e.immediate);
  }
  return effect(Op::other);
}

StackEffect meaning_of(const Encoding& e) {
  if (e.map != 0) {
    const bool is_branch = e.map == 1 && !e.vector && e.opcode >> 4 == 8;
    return is_branch ? relative(Op::branch, e) : effect(Op::other);
  }
  if (e.opcode >> 4 == 7 || e.opcode >> 2 == 0xe0 >> 2) return relative(Op::branch, e);
  if (e.opcode >> 4 == 5) return effect(e.opcode & 8 ? Op::pop : Op::push, e.in_opcode());
  switch (e.opcode) {
    case 0x68:
    case 0x6a:
    case 0x9c: return effect(Op::push);
    case 0x8f: return effect(e.extension == 0 ? Op::pop : Op::invalid, e.rm);
    case 0x9d: return effect(Op::pop);
    case 0xc2:
    case 0xc3: return effect(Op::ret);
    case 0xc9: return effect(Op::leave);
    case 0xc8:
    case 0xca:
    case 0xcb:
    case 0xcd:
    case 0xcf: return effect(Op::invalid);
    case 0xe8: return relative(Op::call, e);
    case 0xe9:
    case 0xeb: return relative(Op::jump, e);
    case 0xff:
      if (e.extension == 2) return effect(Op::call_indirect, e.rm);
      if (e.extension == 4) return effect(Op::jump_indirect, e.rm);
      if (e.extension == 6) return effect(Op::push, e.rm);
      return effect(e.extension < 2 ? Op::other : Op::invalid);
    default: return e.wide() ? wide_effect(e) : effect(Op::other);
  }
}

}  // namespace

StackEffect effect_of(const Encoding& e) noexcept {
  if (!e.valid()) return {};
  StackEffect result = meaning_of(e);
  result.length = e.length;
  if (result.op == Op::other || result.op == Op::branch) result.clobbers = clobbers_of(e);
  return result;
}

bool follows_call(const Memory& memory, Address pc) noexcept {
  std::array<std::uint8_t, 8 + decode_window> bytes{};
  if (memory.copy(pc - 8, std::span(bytes).first(8)) != 8) return false;
  // A REX prefix does not change the length, so the opcode is at most seven bytes back.
  for (const std::size_t length : {5, 2, 3, 6, 4, 7}) {
    const std::uint8_t opcode = bytes[8 - length];
    if (opcode != 0xe8 && opcode != 0xff) continue;
    const StackEffect before =
        decode_stack_effect(std::span(bytes).subspan(8 - length).first<decode_window>());
    if (before.length == length && (before.op == Op::call || before.op == Op::call_indirect)) {
      return true;
    }
  }
  return false;
}

std::optional<Address> called_before(const Memory& memory, Address pc) noexcept {
  constexpr std::uint16_t movabs_r10 = 0xba49, call_r10 = 0xd2ff;
  if (memory.read<std::uint16_t>(pc - 2) == call_r10 &&
      memory.read<std::uint16_t>(pc - 13) == movabs_r10) {
    return memory.address_at(pc - 11);
  }
  const auto distance = memory.read<std::int32_t>(pc - 4);
  if (!distance || memory.read<std::uint8_t>(pc - 5) != 0xe8) return std::nullopt;
  return pc + *distance;
}

}  // namespace jitsight::arch
