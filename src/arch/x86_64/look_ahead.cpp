// Registers, memory and the flow of control.
#include "arch/look_ahead.h"

namespace jitsight::arch {
namespace {

using Outcome = LookAhead::Outcome;

bool is_branch(const Encoding& e) {
  return e.map <= 1 && !e.vector && e.opcode >> 4 == (e.map == 0 ? 7 : 8);
}

// Of the one-byte map.
bool transfers_control(const Encoding& e) {
  const unsigned opcode = e.opcode;
  if (opcode == 0xff) return e.extension >= 2 && e.extension != 6;
  return opcode == 0xc2 || opcode == 0xc3 || opcode == 0xc8 || (opcode >= 0xca && opcode <= 0xcf) ||
         (opcode >= 0xe0 && opcode <= 0xeb);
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

const LookAhead::Decoded& LookAhead::fetch(Address pc) noexcept {
  const std::size_t index = pc.value / 2 % workspace_.decoded.size();
  const std::uint64_t bit = std::uint64_t{1} << index % 64;
  Decoded& entry = workspace_.decoded[index];
  if ((workspace_.is_decoded[index / 64] & bit) && entry.pc == pc) return entry;
  workspace_.is_decoded[index / 64] |= bit;
  entry.pc = pc;
  reader_.read(pc, entry.encoding);
  const Encoding& e = entry.encoding;
  entry.use = e.in_memory ? memory_use(e) : MemoryUse{};
  entry.is_fence = is_fence(e);
  entry.family = family_of(e);
  return entry;
}

LookAhead::Family LookAhead::family_of(const Encoding& e) noexcept {
  if (!e.valid()) return Family::invalid;
  if (is_beyond_model(e)) return Family::beyond_model;
  if (is_branch(e)) return Family::branch;
  if (e.map == 0)
    return transfers_control(e)      ? Family::transfer
           : string_element_bytes(e) ? Family::string
                                     : Family::one_byte;
  return uses_vector_registers(e) ? Family::floating
         : e.map == 1             ? Family::two_byte
                                  : Family::bit_manipulation;
}

Outcome LookAhead::step() noexcept {
  instruction_ = registers_.pc;
  const Decoded& decoded = fetch(instruction_);
  const Encoding& e = decoded.encoding;
  has_access_ = false;
  was_fence_ = decoded.is_fence;
  if (workspace_.stores.is_nearly_full() || !registers_.value_of(Reg::rsp)) return stay();
  registers_.pc = instruction_ + e.length;
  if (decoded.use.any() && decoded.family > Family::beyond_model) {
    if (decoded.use.bytes == 0) return Outcome::needs_processor;
    if (!begin_access(decoded)) return stay();
    if (faulted_) return Outcome::dead_end;
  }

  bool known = false;
  switch (decoded.family) {
    case Family::invalid: return Outcome::dead_end;
    case Family::beyond_model: return Outcome::needs_processor;
    case Family::branch: return branch(e);
    case Family::transfer: return transfer(e);
    case Family::string: return string(e);
    case Family::one_byte: known = one_byte(e); break;
    case Family::two_byte: known = two_byte(e); break;
    case Family::bit_manipulation: known = bit_manipulation(e); break;
    case Family::floating: known = floating(e); break;
  }
  if (!known) unmodelled(e);
  return faulted_ ? Outcome::dead_end : Outcome::ran;
}

// False if the address is unknown.
bool LookAhead::begin_access(const Decoded& decoded) noexcept {
  const Encoding& e = decoded.encoding;
  const MemoryUse& use = decoded.use;
  const Value address = operand_address(e, use.bytes, registers_, registers_.pc);
  if (!address) return false;
  has_access_ = true;
  current_ = &decoded;
  address_ = {*address};
  loaded_ = {};
  stores_zero_ = false;
  // A null check is a load or a store that faults.
  faulted_ = *address < 4096;
  if (use.reads && !faulted_ && !e.masked) {
    const auto loaded = workspace_.stores.load(memory_, address_, std::min<unsigned>(use.bytes, 8));
    if (loaded.known) loaded_ = loaded.value;
    faulted_ = !loaded.readable;
  }
  return true;
}

Access LookAhead::access() const noexcept {
  const Encoding& e = current_->encoding;
  const bool is_string = current_->family == Family::string;
  return {
      .pc = instruction_,
      .address = address_,
      .loaded = *loaded_,
      .bytes = is_string ? string_bytes_ : current_->use.bytes,
      .displacement = e.displacement,
      .length = e.length,
      .element_bytes = std::uint8_t(is_string ? string_element_bytes(e) : 0),
      .reads = current_->use.reads,
      .writes = current_->use.writes || is_string,
      .knows_loaded = bool(loaded_),
      .stores_zero = stores_zero_,
      .in_vector_register = current_->family == Family::floating,
      .indexed = is_string || (e.index != Reg::none && e.base != Reg::r12 && e.base != Reg::none),
      .tests_bits = e.map == 0 && (e.opcode & 0xfe) == 0xf6 && e.extension == 0,
      .masked = e.masked};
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

Outcome LookAhead::branch(const Encoding& e) noexcept {
  const Value taken = condition(e.opcode & 15);
  return !taken ? stay() : *taken ? jump(registers_.pc.value + e.immediate) : Outcome::ran;
}

Outcome LookAhead::transfer(const Encoding& e) noexcept {
  const std::uint64_t relative = registers_.pc.value + e.immediate;
  switch (e.opcode) {
    case 0xe8: return call(relative);
    case 0xe9:
    case 0xeb: return jump(relative);
    case 0xc3: return jump(pop());
    case 0xff:
      if (e.extension == 2) return call(operand(e, 8));
      return e.extension == 4 ? jump(operand(e, 8)) : Outcome::dead_end;
    default: return Outcome::dead_end;
  }
}

// The ABI keeps the direction flag clear. A copy counts as its store.
Outcome LookAhead::string(const Encoding& e) noexcept {
  constexpr std::uint64_t most_logged = 256, most_elements = 1 << 28;
  const unsigned size = string_element_bytes(e);
  const bool repeats = e.prefix >= Prefix::xf3, copies = e.opcode <= 0xa5;
  if (e.opcode >= 0xac) return Outcome::needs_processor;
  const Value count = repeats ? get(Reg::rcx, 8, e) : Value(1), to = get(Reg::rdi, 8, e);
  if (!count || !to) return stay();
  if (*count == 0) return Outcome::ran;

  const Value value = copies ? std::nullopt : get(Reg::rax, size, e);
  const std::uint64_t bytes = std::min(*count, most_elements) * size;
  has_access_ = true;
  current_ = &fetch(instruction_);
  address_ = {*to};
  loaded_ = {};
  string_bytes_ = bytes;
  stores_zero_ = value == Value(0);
  if (bytes > most_logged || copies) return Outcome::needs_processor;
  for (std::uint64_t done = 0; done < bytes; done += size)
    workspace_.stores.store({*to + done}, size, value);
  set(Reg::rdi, 8, e, *to + bytes);
  if (repeats) set(Reg::rcx, 8, e, 0);
  return Outcome::ran;
}

void LookAhead::unmodelled(const Encoding& e) noexcept {
  registers_.forget(clobbers_of(e));
  if (has_access_ && current_->use.writes) store_unknown(address_, current_->use.bytes);
  if (uses_vector_registers(e)) return forget_vectors(e);
  known_flags_ = 0;
}

void LookAhead::store_unknown(Address address, std::uint64_t bytes) noexcept {
  for (std::uint64_t done = 0; done < bytes; done += 8) {
    workspace_.stores.store(address + done, std::min<std::uint64_t>(bytes - done, 8), std::nullopt);
  }
}

void LookAhead::push(Value value) noexcept {
  const std::uint64_t sp = *registers_.value_of(Reg::rsp) - 8;
  registers_.set_value(Reg::rsp, sp);
  workspace_.stores.store({sp}, 8, value);
}

Value LookAhead::pop() noexcept {
  const Value sp = registers_.value_of(Reg::rsp);
  if (!sp) return std::nullopt;
  registers_.set_value(Reg::rsp, *sp + 8);
  return peek({*sp}, 8);
}

Value LookAhead::peek(Address address, unsigned bytes) const noexcept {
  const auto loaded = workspace_.stores.load(memory_, address, bytes);
  return loaded.known && loaded.readable ? Value(loaded.value) : std::nullopt;
}

void LookAhead::set_flags(std::uint32_t written, std::uint32_t known,
                          std::uint32_t values) noexcept {
  flags_ = (flags_ & ~written) | (values & written);
  known_flags_ = (known_flags_ & ~written) | (known & written);
}

std::optional<bool> LookAhead::flag(std::uint32_t bit) const {
  return known_flags_ & bit ? std::optional<bool>(flags_ & bit) : std::nullopt;
}

Value LookAhead::condition(unsigned code) const noexcept {
  constexpr std::uint32_t needs[] = {
      overflow, carry, zero, carry | zero, sign, parity, sign | overflow, sign | overflow | zero};
  const std::uint32_t needed = needs[code / 2];
  if ((known_flags_ & needed) != needed) return std::nullopt;
  const bool less = bool(flags_ & sign) != bool(flags_ & overflow);
  const bool holds = code < 12 ? (flags_ & needed) != 0 : less || (flags_ & needed & zero);
  return holds != bool(code & 1);
}

}  // namespace jitsight::arch
