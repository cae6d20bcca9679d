// Instructions on general registers. A flag that the manuals leave undefined becomes unknown.
#include <bit>

#include "arch/look_ahead.h"

namespace jitsight::arch {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

// In the order of their opcodes.
enum Operation : unsigned {
  add,
  bit_or,
  add_carry,
  subtract_borrow,
  bit_and,
  subtract,
  bit_xor,
  compare
};

constexpr std::int64_t signed_of(std::uint64_t bits, unsigned bytes) {
  return std::int64_t(bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

Value sign_extended(Value value, unsigned bytes) {
  return value ? Value(signed_of(*value, bytes)) : std::nullopt;
}

std::uint32_t result_flags(std::uint64_t result, unsigned bytes) {
  return ((result & mask_of(bytes)) == 0 ? LookAhead::zero : 0) |
         (signed_of(result, bytes) < 0 ? LookAhead::sign : 0) |
         (__builtin_parity(result & 0xff) ? 0 : LookAhead::parity);
}

// By the extension of the shift group: rol, ror, two that go through the carry, shl, shr, shl, sar.
std::uint64_t shifted(unsigned kind, unsigned bytes, std::uint64_t value, unsigned count) {
  const unsigned bits = 8 * bytes, turn = count % bits;
  switch (kind) {
    case 0: return turn == 0 ? value : value << turn | value >> (bits - turn);
    case 1: return turn == 0 ? value : value >> turn | value << (bits - turn);
    case 5: return value >> count;
    case 7: return signed_of(value, bytes) >> count;
    default: return value << count;
  }
}

unsigned count_mask(unsigned bytes) { return bytes == 8 ? 63 : 31; }

}  // namespace

Value LookAhead::arithmetic(unsigned operation, unsigned bytes, Value left, Value right) noexcept {
  const bool uses_carry = operation == add_carry || operation == subtract_borrow;
  const Value carried = uses_carry ? condition(2) : Value(0);
  if (!left || !right || !carried) {
    known_flags_ = 0;
    return std::nullopt;
  }
  const std::uint64_t mask = mask_of(bytes), a = *left & mask, b = *right & mask;
  std::uint64_t result = 0, carries = 0, overflows = 0;
  switch (operation) {
    case bit_or: result = a | b; break;
    case bit_and: result = a & b; break;
    case bit_xor: result = a ^ b; break;
    case add:
    case add_carry:
      result = a + b + *carried;
      carries = (a & b) | ((a | b) & ~result);
      overflows = (a ^ result) & (b ^ result);
      break;
    default:
      result = a - b - *carried;
      carries = (~a & b) | ((~a | b) & result);
      overflows = (a ^ b) & (a ^ result);
  }
  set_flags(all_flags, all_flags,
            result_flags(result, bytes) | (signed_of(carries, bytes) < 0 ? carry : 0) |
                (signed_of(overflows, bytes) < 0 ? overflow : 0));
  return result & mask;
}

// Opcodes 00 to 3D: eight operations in six forms.
void LookAhead::arithmetic_form(const Encoding& e) noexcept {
  const unsigned operation = e.opcode >> 3, form = e.opcode & 7;
  const unsigned bytes = form & 1 ? e.operand_bytes() : 1;
  const Reg reg = form >= 4 ? Reg::rax : e.reg;
  Value in_reg = get(reg, bytes, e), other = form >= 4 ? Value(e.immediate) : operand(e, bytes);
  if (form < 4 && e.reg == e.rm && (operation == bit_xor || operation == subtract))
    in_reg = other = Value(0);
  const Value result = form < 2 ? arithmetic(operation, bytes, other, in_reg)
                                : arithmetic(operation, bytes, in_reg, other);
  if (operation == compare) return;
  form < 2 ? set_operand(e, bytes, result) : set(reg, bytes, e, result);
}

Value LookAhead::multiply(unsigned bytes, Value left, Value right) noexcept {
  known_flags_ = 0;
  if (!left || !right) return std::nullopt;
  const Wide product = Wide{signed_of(*left, bytes)} * signed_of(*right, bytes);
  const bool fits = product == signed_of(std::uint64_t(product), bytes);
  set_flags(carry | overflow, all_flags, fits ? 0 : all_flags);
  return std::uint64_t(product);
}

bool LookAhead::shift(const Encoding& e, unsigned bytes, Value count) noexcept {
  const unsigned kind = e.extension;
  const Value value = operand(e, bytes);
  if (!count || !value || kind == 2 || kind == 3) return false;
  const unsigned by = *count & count_mask(bytes);
  const std::uint64_t result = shifted(kind, bytes, *value, by);
  set_operand(e, bytes, result);
  if (by == 0) return true;
  if (kind < 2) {
    known_flags_ &= ~(carry | overflow);
  } else {
    const std::uint64_t nearly = shifted(kind, bytes, *value, by - 1);
    const bool last_out = kind % 2 == 1 ? nearly & 1 : signed_of(nearly, bytes) < 0;
    set_flags(all_flags, zero | sign | parity | (by < 8 * bytes ? carry : 0),
              result_flags(result, bytes) | (last_out ? carry : 0));
  }
  return true;
}

// Only where the upper half is what compilers make it: zero, or the sign.
bool LookAhead::divide(const Encoding& e, unsigned bytes) noexcept {
  const Value divisor = operand(e, bytes), low = get(Reg::rax, bytes, e),
              high = get(Reg::rdx, bytes, e);
  if (!divisor || !low || !high || bytes < 4) return false;
  const bool is_signed = e.extension == 7;
  const std::int64_t a = signed_of(*low, bytes), b = signed_of(*divisor, bytes);
  faulted_ = b == 0;
  if (b == 0 || *high != (is_signed && a < 0 ? mask_of(bytes) : 0) || (is_signed && b == -1))
    return false;
  set(Reg::rax, bytes, e, is_signed ? a / b : *low / *divisor);
  set(Reg::rdx, bytes, e, is_signed ? a % b : *low % *divisor);
  known_flags_ = 0;
  return true;
}

// Opcodes F6 and F7.
bool LookAhead::unary(const Encoding& e, unsigned bytes) noexcept {
  const Value value = operand(e, bytes), rax = get(Reg::rax, bytes, e);
  switch (e.extension) {
    case 0:
    case 1: arithmetic(bit_and, bytes, value, e.immediate); return true;
    case 2: set_operand(e, bytes, value ? Value(~*value) : value); return true;
    case 3: set_operand(e, bytes, arithmetic(subtract, bytes, 0, value)); return true;
    case 4:
    case 5: {
      if (!value || !rax || bytes == 1) return false;
      const UnsignedWide product =
          e.extension == 4 ? UnsignedWide{*value} * *rax
                           : UnsignedWide(Wide{signed_of(*value, bytes)} * signed_of(*rax, bytes));
      set(Reg::rax, bytes, e, std::uint64_t(product));
      set(Reg::rdx, bytes, e, std::uint64_t(product >> (8 * bytes)));
      known_flags_ = 0;
      return true;
    }
    default: return divide(e, bytes);
  }
}

bool LookAhead::moves(const Encoding& e) noexcept {
  const unsigned full = e.operand_bytes(), bytes = e.opcode & 1 ? full : 1;
  switch (e.opcode) {
    case 0x63: set(e.reg, full, e, sign_extended(operand(e, 4), 4)); return true;
    case 0x68:
    case 0x6a: push(e.immediate); return true;
    case 0x86:
    case 0x87: {
      const Value old = operand(e, bytes);
      set_operand(e, bytes, get(e.reg, bytes, e));
      set(e.reg, bytes, e, old);
      return true;
    }
    case 0x88:
    case 0x89: set_operand(e, bytes, get(e.reg, bytes, e)); return true;
    case 0x8a:
    case 0x8b: set(e.reg, bytes, e, operand(e, bytes)); return true;
    case 0x8d: set(e.reg, full, e, operand_address(e, 0, registers_, registers_.pc)); return true;
    case 0x90: return !(e.rex & 1);
    case 0x98:
      set(Reg::rax, full, e, sign_extended(get(Reg::rax, full / 2, e), full / 2));
      return true;
    case 0x99: {
      const Value rax = get(Reg::rax, full, e);
      set(Reg::rdx, full, e, rax ? Value(signed_of(*rax, full) >> 63) : rax);
      return true;
    }
    case 0x9c: push(std::nullopt); return true;
    case 0x9d: pop(); return false;
    case 0xc6:
    case 0xc7: set_operand(e, bytes, e.immediate); return true;
    case 0xc9:
      registers_.set(Reg::rsp, registers_.get(Reg::rbp));
      set(Reg::rbp, 8, e, pop());
      return true;
    default: return false;
  }
}

bool LookAhead::one_byte(const Encoding& e) noexcept {
  const unsigned full = e.operand_bytes(), bytes = e.opcode & 1 ? full : 1;
  if (e.opcode < 0x40) return arithmetic_form(e), true;
  switch (e.opcode >> 3) {
    case 0x50 >> 3: push(get(e.in_opcode(), 8, e)); return true;
    case 0x58 >> 3: set(e.in_opcode(), 8, e, pop()); return true;
    case 0xb0 >> 3: set(e.in_opcode(), 1, e, e.immediate); return true;
    case 0xb8 >> 3: set(e.in_opcode(), full, e, e.immediate); return true;
    default: break;
  }
  switch (e.opcode) {
    case 0x69:
    case 0x6b: set(e.reg, full, e, multiply(full, operand(e, full), e.immediate)); return true;
    case 0x80:
    case 0x81:
    case 0x83: {
      const Value result = arithmetic(e.extension, bytes, operand(e, bytes), e.immediate);
      if (e.extension != compare) set_operand(e, bytes, result);
      return true;
    }
    case 0x84:
    case 0x85: arithmetic(bit_and, bytes, operand(e, bytes), get(e.reg, bytes, e)); return true;
    case 0xa8:
    case 0xa9: arithmetic(bit_and, bytes, get(Reg::rax, bytes, e), e.immediate); return true;
    case 0xc0:
    case 0xc1: return shift(e, bytes, e.immediate);
    case 0xd0:
    case 0xd1: return shift(e, bytes, 1);
    case 0xd2:
    case 0xd3: return shift(e, bytes, get(Reg::rcx, 1, e));
    case 0xf6:
    case 0xf7: return unary(e, bytes);
    case 0xfe:
    case 0xff: {
      if (e.extension == 6) return push(operand(e, 8)), true;
      const std::uint32_t values = flags_, known = known_flags_;
      set_operand(e, bytes,
                  arithmetic(e.extension == 0 ? add : subtract, bytes, operand(e, bytes), 1));
      set_flags(carry, known, values);
      return true;
    }
    default: return moves(e);
  }
}

bool LookAhead::compare_exchange(const Encoding& e, unsigned bytes) noexcept {
  const Value old = operand(e, bytes), expected = get(Reg::rax, bytes, e);
  if (!old || !expected || !e.in_memory) return false;
  arithmetic(compare, bytes, expected, old);
  if (old == expected) {
    set_operand(e, bytes, get(e.reg, bytes, e));
  } else {
    set(Reg::rax, bytes, e, old);
  }
  return true;
}

// popcnt, and bsf and bsr, which become tzcnt and lzcnt with a prefix.
bool LookAhead::count_bits(const Encoding& e) noexcept {
  const unsigned bytes = e.operand_bytes(), bits = 8 * bytes;
  const Value value = operand(e, bytes);
  const bool counts = e.prefix == Prefix::xf3;
  if (!value || (!counts && *value == 0)) return false;
  const unsigned width = std::bit_width(*value);
  std::uint64_t result = counts ? bits - width : width - 1;
  if (e.opcode == 0xbc) result = std::min<unsigned>(std::countr_zero(*value), bits);
  if (e.opcode == 0xb8) result = std::popcount(*value);
  set(e.reg, bytes, e, result);
  set_flags(all_flags, zero, counts && result == 0 ? zero : 0);
  return true;
}

bool LookAhead::two_byte(const Encoding& e) noexcept {
  const unsigned full = e.operand_bytes(), bytes = e.opcode & 1 ? full : 1,
                 small = 1 + (e.opcode & 1);
  if (e.opcode >> 4 == 4 || e.opcode >> 4 == 9) {
    const auto holds = condition(e.opcode & 15);
    if (e.opcode >> 4 == 9) return set_operand(e, 1, holds), true;
    set(e.reg, full, e, !holds ? holds : *holds ? operand(e, full) : get(e.reg, full, e));
    return true;
  }
  if (e.opcode >> 3 == 0xc8 >> 3 && full >= 4) {
    const Value value = get(e.in_opcode(), full, e);
    set(e.in_opcode(), full, e,
        value ? Value(__builtin_bswap64(*value) >> (64 - 8 * full)) : value);
    return true;
  }
  switch (e.opcode) {
    case 0x0d:
    case 0x18:
    case 0x1f: return true;                                      // Prefetches, and the long nop.
    case 0xae: return e.prefix == Prefix::none && !e.in_memory;  // Fences.
    case 0xaf:
      set(e.reg, full, e, multiply(full, get(e.reg, full, e), operand(e, full)));
      return true;
    case 0xb0:
    case 0xb1: return compare_exchange(e, bytes);
    case 0xb6:
    case 0xb7: set(e.reg, full, e, operand(e, small)); return true;
    case 0xbe:
    case 0xbf: set(e.reg, full, e, sign_extended(operand(e, small), small)); return true;
    case 0xb8:
    case 0xbc:
    case 0xbd: return count_bits(e);
    case 0xa3:
    case 0xba: {
      const Value value = operand(e, full),
                  index = e.opcode == 0xba ? Value(e.immediate) : get(e.reg, full, e);
      if (!value || !index || (e.opcode == 0xba && e.extension != 4)) return false;
      set_flags(all_flags & ~zero, carry, *value >> (*index % (8 * full)) & 1);
      return true;
    }
    case 0xc0:
    case 0xc1: {
      const Value old = operand(e, bytes), sum = arithmetic(add, bytes, old, get(e.reg, bytes, e));
      set(e.reg, bytes, e, old);
      set_operand(e, bytes, sum);
      return true;
    }
    default: return false;
  }
}

// BMI1 and BMI2.
bool LookAhead::bit_manipulation(const Encoding& e) noexcept {
  const unsigned bytes = e.wide() ? 8 : 4;
  const Value value = e.vector ? operand(e, bytes) : std::nullopt;
  if (!value) return false;
  if (e.map == 3)
    return set(e.reg, bytes, e, shifted(1, bytes, *value, e.immediate & count_mask(bytes))), true;

  const Value other = get(e.vex_reg, bytes, e);
  if (e.opcode == 0xf7 && e.prefix != Prefix::none && other) {
    const unsigned kind = e.prefix == Prefix::x66 ? 4 : e.prefix == Prefix::xf2 ? 5 : 7;
    set(e.reg, bytes, e, shifted(kind, bytes, *value, *other & count_mask(bytes)));
    return true;
  }
  std::uint64_t result = 0;
  if (e.opcode == 0xf2 && other) {
    result = ~*other & *value;
  } else if (e.opcode == 0xf3) {
    result = e.extension == 1   ? *value & (*value - 1)
             : e.extension == 2 ? *value ^ (*value - 1)
                                : *value & -*value;
  } else if (e.opcode == 0xf5 && e.prefix == Prefix::none && other) {
    const unsigned kept = *other & 0xff;
    result = kept < 8 * bytes ? *value & ((std::uint64_t{1} << kept) - 1) : *value;
  } else {
    return false;
  }
  set(e.opcode == 0xf3 ? e.vex_reg : e.reg, bytes, e, result);
  set_flags(all_flags, zero | sign | overflow, result_flags(result, bytes));
  return true;
}

}  // namespace jitsight::arch
