// Registers, memory and the flow of control.
#include "x86/look_ahead.h"

namespace jitsight::x86 {
namespace {

using Outcome = LookAhead::Outcome;

constexpr std::uint64_t mask_of(unsigned bytes) { return ~std::uint64_t{0} >> (64 - 8 * bytes); }

// Without a REX prefix, the byte registers 4 to 7 are ah, ch, dh and bh.
bool is_high_byte(Reg reg, unsigned bytes, const Encoding& e) {
  return bytes == 1 && e.rex == 0 && raw(reg) >= 4;
}

bool is_fence(const Encoding& e) {
  const bool exchanges = e.map == 0 && (e.opcode & 0xfe) == 0x86 && e.in_memory;
  return e.locked || exchanges ||
         (e.map == 1 && e.opcode == 0xae && !e.in_memory && e.extension == 6);
}

// Those that touch memory or the stack in ways that nothing else here accounts for.
bool is_beyond_model(const Encoding& e) {
  if (e.odd_address) return true;
  const unsigned opcode = e.opcode;
  if (e.map == 1)
    return opcode <= 0x09 || opcode == 0xf7 || (opcode >= 0x30 && opcode <= 0x37 && opcode != 0x31);
  if (e.map != 0) return false;
  const bool narrow_stack = e.narrow && (opcode >> 4 == 5 || opcode == 0x68 || opcode == 0x6a);
  return narrow_stack || (opcode >= 0x6c && opcode <= 0x6f) || opcode == 0x8f || opcode == 0xa6 ||
         opcode == 0xa7 || opcode == 0xae || opcode == 0xaf || opcode == 0xd7 || opcode == 0xfd ||
         (opcode >= 0xa0 && opcode <= 0xa3);
}

}  // namespace

LookAhead::LookAhead(const Memory& memory, const ucontext_t& context, AddressRange code,
                     Workspace& workspace) noexcept
    : memory_(memory),
      code_(code),
      workspace_(workspace),
      reader_(memory),
      registers_(context),
      flags_(std::uint32_t(context.uc_mcontext.gregs[REG_EFL])) {
  workspace.stores.clear();
  workspace.is_decoded = {};
  if (!context.uc_mcontext.fpregs) return;
  for (std::size_t i = 0; i < 16; ++i) {
    std::memcpy(&vectors_[i].bits, &context.uc_mcontext.fpregs->_xmm[i], 8);
    vectors_[i].known_bytes = 8;
  }
}

const Encoding& LookAhead::fetch(Address pc) noexcept {
  const std::size_t index = pc.value / 2 % workspace_.decoded.size();
  const std::uint64_t bit = std::uint64_t{1} << index % 64;
  Workspace::Decoded& entry = workspace_.decoded[index];
  if (!(workspace_.is_decoded[index / 64] & bit) || entry.pc != pc) entry = {pc, reader_.at(pc)};
  workspace_.is_decoded[index / 64] |= bit;
  return entry.encoding;
}

Outcome LookAhead::step() noexcept {
  instruction_ = registers_.pc;
  const Encoding& e = fetch(instruction_);
  has_access_ = false;
  was_fence_ = is_fence(e);
  if (!e.valid()) return Outcome::dead_end;
  if (workspace_.stores.is_nearly_full() || !registers_.get(Reg::rsp))
    return Outcome::needs_processor;
  registers_.pc = instruction_ + e.length;
  if (is_beyond_model(e)) return Outcome::needs_processor;
  if (e.in_memory && !begin_access(e)) return Outcome::needs_processor;
  if (faulted_) return Outcome::dead_end;

  if (const auto outcome = control(e)) return faulted_ ? Outcome::dead_end : *outcome;
  const bool known = e.map == 0                 ? one_byte(e)
                     : uses_vector_registers(e) ? floating(e)
                     : e.map == 1               ? two_byte(e)
                                                : bit_manipulation(e);
  if (!known) unmodelled(e);
  return faulted_ ? Outcome::dead_end : Outcome::ran;
}

// False, with the pc set to where a fresh start is possible, if the access cannot be told.
bool LookAhead::begin_access(const Encoding& e) noexcept {
  const MemoryUse use = memory_use(e);
  if (!use.any()) return true;
  if (use.bytes == 0) return false;
  const auto address = operand_address(e, use.bytes, registers_, registers_.pc);
  if (!address) return stay(), false;

  has_access_ = true;
  access_ = {.pc = instruction_,
             .address = *address,
             .loaded = 0,
             .bytes = use.bytes,
             .displacement = e.displacement,
             .length = e.length,
             .element_bytes = 0,
             .reads = use.reads,
             .writes = use.writes,
             .knows_loaded = false,
             .stores_zero = false,
             .in_vector_register = uses_vector_registers(e),
             .indexed = e.index != Reg::none && e.base != Reg::r12 && e.base != Reg::none,
             .tests_bits = e.map == 0 && (e.opcode & 0xfe) == 0xf6 && e.extension == 0,
             .masked = e.masked};
  // A null check is a load or a store that faults.
  faulted_ = address->value < 4096;
  if (use.reads && !faulted_ && !e.masked) {
    const auto loaded = workspace_.stores.load(memory_, *address, std::min<unsigned>(use.bytes, 8));
    access_.loaded = loaded.value;
    access_.knows_loaded = loaded.known;
    faulted_ = !loaded.readable;
  }
  return true;
}

Outcome LookAhead::stay() noexcept {
  registers_.pc = instruction_;
  has_access_ = false;
  return Outcome::needs_processor;
}

Outcome LookAhead::jump(Value target) noexcept {
  if (!target) return stay();
  registers_.pc = {*target};
  return code_.contains(registers_.pc) ? Outcome::ran : Outcome::dead_end;
}

Outcome LookAhead::call(Value target) noexcept {
  if (!target) return stay();
  if (!code_.contains({*target})) return Outcome::calls_out;
  push(registers_.pc.value);
  return jump(target);
}

std::optional<Outcome> LookAhead::control(const Encoding& e) noexcept {
  const std::uint64_t relative = registers_.pc.value + e.immediate;
  if (e.opcode >> 4 == (e.map == 0 ? 7 : 8) && e.map <= 1 && !e.vector) {
    const auto taken = condition(e.opcode & 15);
    return !taken ? stay() : *taken ? jump(relative) : Outcome::ran;
  }
  if (e.map != 0) return std::nullopt;
  if (string_element_bytes(e) != 0) return string(e);
  switch (e.opcode) {
    case 0xe8: return call(relative);
    case 0xe9:
    case 0xeb: return jump(relative);
    case 0xc3: return jump(pop());
    case 0xff:
      if (e.extension == 2) return call(operand(e, 8));
      if (e.extension == 4) return jump(operand(e, 8));
      return e.extension < 2 || e.extension == 6 ? std::nullopt : std::optional(Outcome::dead_end);
    default: {
      const bool rare_transfer = e.opcode == 0xc2 || e.opcode == 0xc8 ||
                                 (e.opcode >= 0xca && e.opcode <= 0xcf) ||
                                 (e.opcode >= 0xe0 && e.opcode <= 0xe3);
      return rare_transfer ? std::optional(Outcome::dead_end) : std::nullopt;
    }
  }
}

// The ABI keeps the direction flag clear. A copy counts as its store.
Outcome LookAhead::string(const Encoding& e) noexcept {
  constexpr std::uint64_t most_logged = 256, most_elements = 1 << 28;
  const unsigned size = string_element_bytes(e);
  const bool repeats = e.prefix >= Prefix::xf3, copies = e.opcode <= 0xa5;
  if (e.opcode >= 0xac) return Outcome::needs_processor;
  const Value count = repeats ? get(Reg::rcx, 8, e) : 1, to = get(Reg::rdi, 8, e);
  if (!count || !to) return stay();
  if (*count == 0) return Outcome::ran;

  const Value value = copies ? std::nullopt : get(Reg::rax, size, e);
  const std::uint64_t bytes = std::min(*count, most_elements) * size;
  has_access_ = true;
  access_ = {};
  access_.pc = instruction_;
  access_.address = {*to};
  access_.bytes = bytes;
  access_.length = e.length;
  access_.element_bytes = size;
  access_.writes = access_.indexed = true;
  access_.stores_zero = value == 0;
  if (bytes > most_logged || copies) return Outcome::needs_processor;
  for (std::uint64_t done = 0; done < bytes; done += size)
    workspace_.stores.store({*to + done}, size, value);
  set(Reg::rdi, 8, e, *to + bytes);
  if (repeats) set(Reg::rcx, 8, e, 0);
  return Outcome::ran;
}

void LookAhead::unmodelled(const Encoding& e) noexcept {
  registers_.forget(clobbers_of(e));
  if (has_access_ && access_.writes) store_unknown(access_.address, access_.bytes);
  if (uses_vector_registers(e)) return forget_vectors(e);
  known_flags_ = 0;
}

void LookAhead::store_unknown(Address address, std::uint64_t bytes) noexcept {
  for (std::uint64_t done = 0; done < bytes; done += 8) {
    workspace_.stores.store(address + done, std::min<std::uint64_t>(bytes - done, 8), std::nullopt);
  }
}

void LookAhead::push(Value value) noexcept {
  const Address sp = registers_.frame().sp - 8;
  registers_.set(Reg::rsp, sp);
  workspace_.stores.store(sp, 8, value);
}

LookAhead::Value LookAhead::pop() noexcept {
  const auto sp = registers_.get(Reg::rsp);
  if (!sp) return std::nullopt;
  registers_.set(Reg::rsp, *sp + 8);
  return peek(*sp, 8);
}

LookAhead::Value LookAhead::peek(Address address, unsigned bytes) const noexcept {
  const auto loaded = workspace_.stores.load(memory_, address, bytes);
  return loaded.known && loaded.readable ? Value(loaded.value) : std::nullopt;
}

LookAhead::Value LookAhead::get(Reg reg, unsigned bytes, const Encoding& e) const noexcept {
  const bool high = is_high_byte(reg, bytes, e);
  const auto whole = registers_.get(high ? Reg(raw(reg) - 4) : reg);
  if (!whole) return std::nullopt;
  return whole->value >> (high ? 8 : 0) & mask_of(bytes);
}

void LookAhead::set(Reg reg, unsigned bytes, const Encoding& e, Value value) noexcept {
  const int shift = is_high_byte(reg, bytes, e) ? 8 : 0;
  if (shift != 0) reg = Reg(raw(reg) - 4);
  // A write of four bytes clears the rest, and a smaller one keeps it.
  const auto kept = bytes >= 4 ? Address{} : registers_.get(reg);
  if (!value || !kept) return registers_.forget(bit(reg));
  const std::uint64_t mask = mask_of(bytes) << shift;
  registers_.set(reg, Address{(kept->value & ~mask) | (*value << shift & mask)});
}

LookAhead::Value LookAhead::operand(const Encoding& e, unsigned bytes) const noexcept {
  if (!e.in_memory) return get(e.rm, bytes, e);
  return access_.knows_loaded ? Value(access_.loaded) : std::nullopt;
}

void LookAhead::set_operand(const Encoding& e, unsigned bytes, Value value) noexcept {
  if (!e.in_memory) return set(e.rm, bytes, e, value);
  access_.stores_zero = value && (*value & mask_of(bytes)) == 0;
  workspace_.stores.store(access_.address, bytes, value);
}

void LookAhead::set_flags(std::uint32_t written, std::uint32_t known,
                          std::uint32_t values) noexcept {
  flags_ = (flags_ & ~written) | (values & written);
  known_flags_ = (known_flags_ & ~written) | (known & written);
}

std::optional<bool> LookAhead::flag(std::uint32_t bit) const {
  return known_flags_ & bit ? std::optional<bool>(flags_ & bit) : std::nullopt;
}

std::optional<bool> LookAhead::condition(unsigned code) const noexcept {
  constexpr std::uint32_t needs[] = {
      overflow, carry, zero, carry | zero, sign, parity, sign | overflow, sign | overflow | zero};
  const std::uint32_t needed = needs[code / 2];
  if ((known_flags_ & needed) != needed) return std::nullopt;
  const bool less = bool(flags_ & sign) != bool(flags_ & overflow);
  const bool holds = code < 12 ? (flags_ & needed) != 0 : less || (flags_ & needed & zero);
  return holds != bool(code & 1);
}

}  // namespace jitsight::x86
