// Runs ahead of an interrupted thread, on a copy of its registers, to see which memory it will
// touch.
//
// It writes nothing to the process. It never guesses: a result that it cannot work out is unknown,
// which does no harm until an address or a branch depends on it.
#pragma once

#include <array>
#include <optional>

#include "arch/access.h"
#include "arch/store_log.h"

namespace jitsight::arch {

// Through an operand or a string instruction. Pushes and pops are left out.
struct Access {
  bool covers(Address byte) const { return std::uint64_t(byte - address) < bytes; }

  Address pc, address;
  std::uint64_t loaded;  // If `knows_loaded`.
  std::uint32_t bytes;
  std::int32_t displacement;
  std::uint8_t length;         // Of the instruction.
  std::uint8_t element_bytes;  // Of a string instruction, and otherwise 0.
  bool reads, writes;
  bool knows_loaded, stores_zero;
  bool in_vector_register;
  bool indexed;     // Other than from the base of compressed references, in r12.
  bool tests_bits;  // `test $mask, operand`
  bool masked;      // Some of the bytes may be left alone.
};

class LookAhead {
 public:
  enum class Outcome : std::uint8_t {
    ran,
    needs_processor,  // The real thread must go on as far as `pc`, and then this can start again.
    calls_out,        // Likewise, and it will have called code outside the range.
    dead_end,         // A fault, or a way out of the range.
  };

  enum class Family : std::uint8_t {
    invalid,
    beyond_model,
    branch,
    transfer,
    string,
    one_byte,
    two_byte,
    bit_manipulation,
    floating
  };
  struct Decoded {
    Address pc;
    Encoding encoding;
    MemoryUse use;
    Family family;
    bool is_fence;
  };

  // Too large for a thread's stack. All zeros will do at first.
  struct Workspace {
    StoreLog stores;
    std::array<Decoded, 256> decoded;
    std::array<std::uint64_t, 4> is_decoded;
  };

  LookAhead(const Memory& memory, const ucontext_t& context, AddressRange code,
            Workspace& workspace) noexcept;

  Outcome step() noexcept;

  // Of the last step.
  bool accessed(AddressRange range) const { return has_access_ && range.contains(address_); }
  Access access() const noexcept;
  bool was_fence() const { return was_fence_; }

  const Registers& registers() const { return registers_; }
  std::optional<bool> flag(std::uint32_t bit) const;
  Value low_of_vector(unsigned index, unsigned bytes) const;
  Value peek(Address address, unsigned bytes) const noexcept;

  static constexpr std::uint32_t carry = 1, parity = 4, zero = 0x40, sign = 0x80, overflow = 0x800;
  static constexpr std::uint32_t all_flags = carry | parity | zero | sign | overflow;

 private:
  // Only the low eight bytes of a vector register are followed, which is all that scalar code uses.
  struct Low {
    std::uint64_t bits = 0;
    std::uint64_t known_bytes = 0;
  };

  // look_ahead.cpp
  const Decoded& fetch(Address pc) noexcept;
  static Family family_of(const Encoding& e) noexcept;
  bool begin_access(const Decoded& decoded) noexcept;
  Outcome branch(const Encoding& e) noexcept;
  Outcome transfer(const Encoding& e) noexcept;
  Outcome jump(Value target) noexcept;
  Outcome call(Value target) noexcept;
  Outcome string(const Encoding& e) noexcept;
  Outcome stay() noexcept;
  void unmodelled(const Encoding& e) noexcept;
  void push(Value value) noexcept;
  Value pop() noexcept;
  Value get(Reg reg, unsigned bytes, const Encoding& e) const noexcept;
  void set(Reg reg, unsigned bytes, const Encoding& e, Value value) noexcept;
  Value operand(const Encoding& e, unsigned bytes) const noexcept;
  void set_operand(const Encoding& e, unsigned bytes, Value value) noexcept;
  void store_unknown(Address address, std::uint64_t bytes) noexcept;
  void set_flags(std::uint32_t written, std::uint32_t known, std::uint32_t values) noexcept;
  Value condition(unsigned code) const noexcept;

  // look_ahead_integer.cpp. Each returns whether it knew the instruction.
  bool one_byte(const Encoding& e) noexcept;
  bool moves(const Encoding& e) noexcept;
  bool two_byte(const Encoding& e) noexcept;
  bool bit_manipulation(const Encoding& e) noexcept;
  bool count_bits(const Encoding& e) noexcept;
  bool unary(const Encoding& e, unsigned bytes) noexcept;
  bool divide(const Encoding& e, unsigned bytes) noexcept;
  bool shift(const Encoding& e, unsigned bytes, Value count) noexcept;
  bool compare_exchange(const Encoding& e, unsigned bytes) noexcept;
  void arithmetic_form(const Encoding& e) noexcept;
  Value arithmetic(unsigned operation, unsigned bytes, Value left, Value right) noexcept;
  Value multiply(unsigned bytes, Value left, Value right) noexcept;

  // look_ahead_floating.cpp
  bool floating(const Encoding& e) noexcept;
  bool vector_move(const Encoding& e) noexcept;
  bool convert(const Encoding& e) noexcept;
  bool fused_multiply_add(const Encoding& e) noexcept;
  void forget_vectors(const Encoding& e) noexcept;
  Low vector_operand(const Encoding& e) const noexcept;
  void set_vector_operand(const Encoding& e, Low value) noexcept;

  const Memory& memory_;
  const AddressRange code_;
  Workspace& workspace_;
  CodeReader reader_;
  Registers registers_;
  std::uint32_t flags_, known_flags_ = all_flags;
  std::array<Low, 32> vectors_{};
  Address instruction_;
  bool has_access_ = false, was_fence_ = false, faulted_ = false;

  // If the instruction has an access.
  const Decoded* current_ = nullptr;
  Address address_;
  Value loaded_;
  std::uint32_t string_bytes_ = 0;
  bool stores_zero_ = false;
};

constexpr std::uint64_t mask_of(unsigned bytes) { return ~std::uint64_t{0} >> (64 - 8 * bytes); }

// Without a REX prefix, the byte registers 4 to 7 are ah, ch, dh and bh.
inline bool is_high_byte(Reg reg, unsigned bytes, const Encoding& e) {
  return bytes == 1 && e.rex == 0 && raw(reg) >= 4;
}

inline Value LookAhead::get(Reg reg, unsigned bytes, const Encoding& e) const noexcept {
  const bool high = is_high_byte(reg, bytes, e);
  const Value whole = registers_.value_of(high ? Reg(raw(reg) - 4) : reg);
  return whole ? Value(*whole >> (high ? 8 : 0) & mask_of(bytes)) : whole;
}

inline void LookAhead::set(Reg reg, unsigned bytes, const Encoding& e, Value value) noexcept {
  const int shift = is_high_byte(reg, bytes, e) ? 8 : 0;
  if (shift != 0) reg = Reg(raw(reg) - 4);
  // A write of four bytes clears the rest, and a smaller one keeps it.
  const Value kept = bytes >= 4 ? Value(0) : registers_.value_of(reg);
  if (!value || !kept) return registers_.forget(bit(reg));
  const std::uint64_t mask = mask_of(bytes) << shift;
  registers_.set_value(reg, (*kept & ~mask) | (*value << shift & mask));
}

inline Value LookAhead::operand(const Encoding& e, unsigned bytes) const noexcept {
  return e.in_memory ? loaded_ : get(e.rm, bytes, e);
}

inline void LookAhead::set_operand(const Encoding& e, unsigned bytes, Value value) noexcept {
  if (!e.in_memory) return set(e.rm, bytes, e, value);
  stores_zero_ = value && (*value & mask_of(bytes)) == 0;
  workspace_.stores.store(address_, bytes, value);
}

}  // namespace jitsight::arch
