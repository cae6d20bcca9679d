// Instructions on vector registers, as far as their lowest element goes. A signal handler and Java
// both run with the default rounding, so the processor's own arithmetic gives the same bits.
#include <immintrin.h>

#include <bit>

#include "arch/look_ahead.h"

namespace jitsight::arch {
namespace {

unsigned reg_index(const Encoding& e) { return raw(e.reg) + (e.high_reg ? 16 : 0); }
unsigned rm_index(const Encoding& e) { return raw(e.rm) + (e.high_rm ? 16 : 0); }

// Without VEX, the destination is also the first source.
unsigned first_index(const Encoding& e) {
  return e.vector ? raw(e.vex_reg) + (e.high_vex_reg ? 16 : 0) : reg_index(e);
}

bool is_double(const Encoding& e) { return e.prefix == Prefix::x66 || e.prefix == Prefix::xf2; }

template <typename Real>
Real real_of(std::uint64_t bits) {
  Real real;
  std::memcpy(&real, &bits, sizeof real);
  return real;
}

// Which NaN comes out depends on the order of the operands, which the compiler is free to swap.
template <typename Real>
Value bits_of(Real real) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &real, sizeof real);
  return __builtin_isnan(real) ? std::nullopt : Value(bits);
}

double root(double x) { return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x))); }
float root(float x) { return _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(x))); }

// Reached only for an instruction that shows the processor to have it.
[[gnu::target("fma")]] double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
[[gnu::target("fma")]] float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

template <typename Real>
Value calculate(unsigned opcode, std::uint64_t left, std::uint64_t right) {
  const auto a = real_of<Real>(left), b = real_of<Real>(right);
  switch (opcode) {
    case 0x51: return bits_of(root(b));
    case 0x58: return bits_of(a + b);
    case 0x59: return bits_of(a * b);
    case 0x5c: return bits_of(a - b);
    case 0x5d: return bits_of(a < b ? a : b);
    case 0x5e: return bits_of(a / b);
    default: return bits_of(a > b ? a : b);
  }
}

template <typename Real>
Value calculate_fused(std::uint64_t a, std::uint64_t b, std::uint64_t c, bool negates,
                      bool subtracts) {
  return bits_of(fused(negates ? -real_of<Real>(a) : real_of<Real>(a), real_of<Real>(b),
                       subtracts ? -real_of<Real>(c) : real_of<Real>(c)));
}

double widened(std::uint64_t bits, unsigned bytes) {
  return bytes == 8 ? real_of<double>(bits) : real_of<float>(bits);
}

}  // namespace

Value LookAhead::low_of_vector(unsigned index, unsigned bytes) const {
  if (vectors_[index].known_bytes < bytes) return std::nullopt;
  return vectors_[index].bits & mask_of(bytes);
}

LookAhead::Low LookAhead::vector_operand(const Encoding& e) const noexcept {
  if (!e.in_memory) return vectors_[rm_index(e)];
  return loaded_ ? Low{*loaded_, 8} : Low{};
}

void LookAhead::set_vector_operand(const Encoding& e, Low value) noexcept {
  if (!e.in_memory) {
    vectors_[rm_index(e)] = value;
    return;
  }
  const unsigned bytes = std::min<unsigned>(current_->use.bytes, 8);
  store_unknown(address_ + bytes, current_->use.bytes - bytes);
  set_operand(e, bytes, value.known_bytes >= bytes ? Value(value.bits) : std::nullopt);
}

void LookAhead::forget_vectors(const Encoding& e) noexcept {
  const bool compares_strings = e.map == 3 && e.opcode >> 2 == 0x60 >> 2;
  const bool tests = (e.map == 2 && (e.opcode == 0x17 || e.opcode >> 1 == 0x0e >> 1)) ||
                     (e.map == 1 && (e.opcode >> 1 == 0x2e >> 1 || e.opcode >> 1 == 0x98 >> 1)) ||
                     e.map >= 5;
  if (tests || compares_strings) known_flags_ = 0;
  if (compares_strings) vectors_[0] = {};
  if (e.reg == Reg::none) vectors_ = {};
  if (e.reg == Reg::none || (has_access_ && current_->use.writes)) return;
  // Any of the three may be the destination.
  vectors_[reg_index(e)] = vectors_[first_index(e)] = {};
  if (!e.in_memory) vectors_[rm_index(e)] = {};
}

bool LookAhead::vector_move(const Encoding& e) noexcept {
  Low& reg = vectors_[reg_index(e)];
  const unsigned general = e.wide() ? 8 : 4;
  // Between registers, movss keeps the upper half of the word.
  const auto limited = [&](Low value) {
    if (e.prefix == Prefix::xf3 && !e.in_memory)
      value.known_bytes = std::min<std::uint64_t>(value.known_bytes, 4);
    return value;
  };
  switch (e.opcode) {
    case 0x10: reg = limited(vector_operand(e)); return true;
    case 0x11: set_vector_operand(e, limited(reg)); return true;
    case 0x12:
      if (e.prefix != Prefix::x66 && e.prefix != Prefix::xf2) return false;
      [[fallthrough]];
    case 0x28:
    case 0x6f: reg = vector_operand(e); return true;
    case 0x13:
    case 0x29:
    case 0x7f:
    case 0xe7: set_vector_operand(e, reg); return true;
    case 0xd6:
      if (e.prefix == Prefix::x66) set_vector_operand(e, reg);
      return e.prefix == Prefix::x66;
    case 0x6e: {
      const Value value = operand(e, general);
      reg = value ? Low{*value, 8} : Low{};
      return true;
    }
    case 0x7e:
      if (e.prefix == Prefix::xf3) {
        reg = vector_operand(e);
      } else {
        set_operand(e, general, low_of_vector(reg_index(e), general));
      }
      return true;
    default: return false;
  }
}

bool LookAhead::convert(const Encoding& e) noexcept {
  const std::uint8_t real = is_double(e) ? 8 : 4;
  const unsigned general = e.wide() ? 8 : 4;
  const auto result = [&](Value bits, std::uint8_t bytes) {
    vectors_[reg_index(e)] = bits ? Low{*bits, bytes} : Low{};
    return true;
  };
  if (e.opcode == 0x2a) {
    const Value bits = e.prefix >= Prefix::xf3 ? operand(e, general) : std::nullopt;
    if (!bits) return false;
    const std::int64_t whole = general == 8 ? std::int64_t(*bits) : std::int32_t(*bits);
    return result(real == 8 ? bits_of(double(whole)) : bits_of(float(whole)), real);
  }

  const Low source = vector_operand(e);
  if (source.known_bytes < real) return false;
  const double value = widened(source.bits, real);
  const bool from_int = !(e.evex && e.wide());
  switch (e.opcode) {
    case 0x2c:
      if (e.prefix < Prefix::xf3) return false;
      set(e.reg, general, e,
          general == 8 ? _mm_cvttsd_si64(_mm_set_sd(value)) : _mm_cvttsd_si32(_mm_set_sd(value)));
      return true;
    case 0x5a: return real == 8 ? result(bits_of(float(value)), 4) : result(bits_of(value), 8);
    case 0x5b:
      return e.prefix == Prefix::none && from_int &&
             result(bits_of(float(std::int32_t(source.bits))), 4);
    default:
      return e.prefix == Prefix::xf3 && from_int &&
             result(bits_of(double(std::int32_t(source.bits))), 8);
  }
}

// Opcodes 98 to BF: the row is the order of the operands, and the column the signs.
bool LookAhead::fused_multiply_add(const Encoding& e) noexcept {
  const std::uint8_t bytes = e.wide() ? 8 : 4;
  const Low one = vectors_[reg_index(e)], two = vectors_[first_index(e)], three = vector_operand(e);
  if (std::min({one.known_bytes, two.known_bytes, three.known_bytes}) < bytes) return false;
  const unsigned row = e.opcode >> 4;
  const std::uint64_t a = row == 9 ? one.bits : two.bits, b = row == 0xa ? one.bits : three.bits;
  const std::uint64_t c = row == 9 ? two.bits : row == 0xa ? three.bits : one.bits;
  const bool negates = e.opcode & 4, subtracts = e.opcode & 2;
  const Value result = bytes == 8 ? calculate_fused<double>(a, b, c, negates, subtracts)
                                  : calculate_fused<float>(a, b, c, negates, subtracts);
  vectors_[reg_index(e)] = result ? Low{*result, bytes} : Low{};
  return true;
}

bool LookAhead::floating(const Encoding& e) noexcept {
  const unsigned opcode = e.opcode, row = opcode >> 4;
  if (e.masked || e.broadcast) return false;
  if (e.map == 2 && e.prefix == Prefix::x66 && row >= 9 && row <= 0xb && (opcode & 8))
    return fused_multiply_add(e);
  if (e.map != 1) return false;
  if (opcode == 0x77) return e.vector_bytes == 16;                                     // vzeroupper
  if (e.prefix == Prefix::none && (row == 6 || row == 7 || row >= 0xd)) return false;  // MMX

  const std::uint8_t bytes = is_double(e) ? 8 : 4;
  const Low left = vectors_[opcode >> 1 == 0x2e >> 1 ? reg_index(e) : first_index(e)],
            right = vector_operand(e);
  const std::uint64_t both = std::min(left.known_bytes, right.known_bytes);
  Low& to = vectors_[reg_index(e)];
  switch (opcode) {
    case 0x2e:
    case 0x2f: {
      const double a = widened(left.bits, bytes), b = widened(right.bits, bytes);
      const std::uint32_t order = a > b ? 0 : a < b ? carry : a == b ? zero : carry | zero | parity;
      set_flags(all_flags, both >= bytes ? all_flags : 0, order);
      return true;
    }
    case 0x54:
    case 0xdb: to = {left.bits & right.bits, both}; return true;
    case 0x56:
    case 0xeb: to = {left.bits | right.bits, both}; return true;
    case 0x57:
    case 0xef:
      to = !e.in_memory && first_index(e) == rm_index(e) ? Low{0, 8}
                                                         : Low{left.bits ^ right.bits, both};
      return true;
    case 0x2a:
    case 0x2c:
    case 0x5a:
    case 0x5b:
    case 0xe6: return convert(e);
    default:
      if (opcode != 0x51 && (opcode < 0x58 || opcode > 0x5f)) return vector_move(e);
      const Value result = bytes == 8 ? calculate<double>(opcode, left.bits, right.bits)
                                      : calculate<float>(opcode, left.bits, right.bits);
      to = result && (opcode == 0x51 ? right.known_bytes : both) >= bytes ? Low{*result, bytes}
                                                                          : Low{};
      return true;
  }
}

}  // namespace jitsight::arch
