// Encodings: Intel SDM volume 2, chapter 2 and appendix A. The tests compare this file with Zydis.
#include "x86/stack_effect.h"

#include <cstring>
#include <string_view>

namespace jitsight::x86 {
namespace {

// What follows each opcode, sixteen opcodes to a row:
//   .  nothing       m  ModRM            b  imm8          z  imm16 or imm32    w  imm16
//   B  ModRM, imm8   Z  ModRM, imm16/32  v  imm16/32/64   a  an address        e  imm16, imm8
//   d  rel32         g  ModRM, and an immediate for `test` alone               x  invalid
constexpr std::string_view one_byte_operands =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmxxxxzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w.xbx."
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbddxb...."
    "x.xxx.gg......mm";
constexpr std::string_view two_byte_operands =
    "mmmmx.....xxxm.x"
    "mmmmmmmmmmmmmmmm"
    "xxxxxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "xx.mBmxxxx.mBmmm"
    "mmmmmmmmmxBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmx";

// Which general registers each opcode may write:
//   .  none    r  ModRM.reg    m  ModRM.rm    x  both    o  the one in the opcode
//   R, M, X, O  likewise, as a byte           a  rax, rcx, rdx        A  those, rbx, r11 and rm
//   s  those of string instructions           c  rm, unless it is a `cmp`      f  rm, for inc, dec
constexpr std::string_view one_byte_writes =
    "MmRraa..MmRraa.."
    "MmRraa..MmRraa.."
    "MmRraa..MmRraa.."
    "MmRraa.........."
    "................"
    "................"
    "...r.....r.rssss"
    "................"
    "cc.c..XxMmRrmr.."
    "ooooooooaa.....a"
    "aa..ssss..ssssss"
    "OOOOOOOOoooooooo"
    "Mm....Mm........"
    "MmMm...a.......a"
    "aaa.aa......aa.."
    "......AA......ff";
constexpr std::string_view two_byte_writes =
    "AArr.A.........."
    "..............m."
    "............rr.."
    ".aaa............"
    "rrrrrrrrrrrrrrrr"
    "r..............."
    "................"
    "........rr....m."
    "................"
    "MMMMMMMMMMMMMMMM"
    "..A.mm.....mmmmr"
    "AArmrrrrr.mmrrrr"
    "Xx...r.Aoooooooo"
    ".......r........"
    "................"
    "................";

constexpr RegSet scratch = bit(Reg::rax) | bit(Reg::rcx) | bit(Reg::rdx);

// The fields of one instruction.
struct Encoding {
  unsigned map = 0;  // 0: one byte, 1: 0F, 2: 0F 38, 3: 0F 3A, 5 and 6: half precision.
  unsigned opcode = 0;
  unsigned rex = 0;
  bool vector = false;  // VEX or EVEX.
  bool narrow = false;  // The operand-size prefix.
  bool repeat = false;  // F3.
  bool odd_address = false;
  bool short_address = false;
  unsigned extension = 0;  // The three bits of ModRM.reg.
  Reg reg = Reg::none;
  Reg rm = Reg::none;    // If the operand is a register.
  Reg base = Reg::none;  // If the operand is [base + displacement] and no more.
  Reg vex_reg = Reg::none;
  std::int64_t displacement = 0;
  std::int64_t immediate = 0;

  bool wide() const { return rex & 8; }
  Reg in_opcode() const { return Reg((opcode & 7) | (rex & 1) << 3); }
};

std::int64_t take_signed(const std::uint8_t*& at, unsigned bytes) {
  std::int64_t value = 0;
  std::memcpy(&value, at, 8);
  at += bytes;
  const unsigned unused = 64 - 8 * bytes;
  return std::int64_t(std::uint64_t(value) << unused) >> unused;
}

void take_prefixes(const std::uint8_t*& at, Encoding& e) {
  // HotSpot pads with at most a few prefixes. The bound keeps all reads inside the window.
  for (int i = 0; i < 8; ++i, ++at) {
    const std::uint8_t byte = *at;
    if ((byte & 0xf0) == 0x40) {
      e.rex = byte;
      continue;
    }
    switch (byte) {
      case 0x66: e.narrow = true; break;
      case 0xf3: e.repeat = true; break;
      case 0x67: e.short_address = true; [[fallthrough]];
      case 0x64:
      case 0x65: e.odd_address = true; break;
      case 0x26:
      case 0x2e:
      case 0x36:
      case 0x3e:
      case 0xf0:
      case 0xf2: break;
      default: return;
    }
    e.rex = 0;
  }
}

void take_opcode(const std::uint8_t*& at, Encoding& e) {
  const std::uint8_t first = *at++;
  if (first == 0xc4 || first == 0xc5 || first == 0x62) {
    const unsigned last = first == 0xc5 ? at[0] : at[1];
    e.vector = true;
    e.map = first == 0xc5 ? 1 : at[0] & (first == 0x62 ? 7 : 31);
    e.rex = 0x40 | (~unsigned{at[0]} >> 5 & (first == 0xc5 ? 4 : 7));
    e.vex_reg = Reg(~last >> 3 & 15);
    e.repeat = (last & 3) == 2;
    at += first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
  } else if (first == 0x0f) {
    e.map = *at == 0x38 ? 2 : *at == 0x3a ? 3 : 1;
    if (e.map > 1) ++at;
  } else {
    --at;
  }
  e.opcode = *at++;
}

void take_modrm(const std::uint8_t*& at, Encoding& e) {
  const unsigned modrm = *at++, mode = modrm >> 6;
  unsigned base = modrm & 7;
  e.extension = modrm >> 3 & 7;
  e.reg = Reg(e.extension | (e.rex & 4) << 1);
  if (mode == 3) {
    e.rm = Reg(base | (e.rex & 1) << 3);
    return;
  }
  bool indexed = false;
  if (base == 4) {
    const unsigned sib = *at++;
    indexed = ((sib >> 3 & 7) | (e.rex & 2) << 2) != 4;
    base = sib & 7;
  }
  const bool baseless = mode == 0 && base == 5;
  if (mode != 0 || baseless) e.displacement = take_signed(at, mode == 1 ? 1 : 4);
  if (!baseless && !indexed && !e.odd_address) e.base = Reg(base | (e.rex & 1) << 3);
}

char operands_of(const Encoding& e) {
  switch (e.map) {
    case 0: return e.vector ? 'x' : one_byte_operands[e.opcode];
    case 1: return two_byte_operands[e.opcode];
    case 2:
    case 5:
    case 6: return 'm';
    case 3: return 'B';
    default: return 'x';
  }
}

unsigned immediate_bytes(char operands, const Encoding& e) {
  const unsigned full = e.narrow && !e.wide() ? 2 : 4;
  switch (operands) {
    case 'b':
    case 'B': return 1;
    case 'w': return 2;
    case 'e': return 3;
    case 'd': return 4;
    case 'z':
    case 'Z': return full;
    case 'v': return e.wide() ? 8 : full;
    case 'a': return e.short_address ? 4 : 8;
    case 'g': return e.extension > 1 ? 0 : e.opcode == 0xf6 ? 1 : full;
    default: return 0;
  }
}

// Without a REX prefix, the byte registers 4 to 7 are ah, ch, dh and bh.
RegSet byte_register(Reg reg, const Encoding& e) {
  return bit(e.rex == 0 && reg != Reg::none ? Reg(raw(reg) & 3) : reg);
}

char writes_of(const Encoding& e) {
  const unsigned opcode = e.opcode;
  if (e.map == 0) return opcode == 0x90 && !(e.rex & 1) ? '.' : one_byte_writes[opcode];
  if (e.map == 2) return opcode < 0xf0 ? '.' : 'v';
  if (e.map == 3) {
    if (opcode >= 0x14 && opcode <= 0x17) return 'm';
    return opcode == 0xf0 ? 'r' : (opcode & 0xfc) == 0x60 ? 'a' : '.';
  }
  if (opcode == 0x7e && e.repeat) return '.';  // movq between vector registers
  if (e.vector && (opcode >> 4 == 4 || opcode >> 4 == 9)) return opcode == 0x93 ? 'r' : '.';
  if (opcode == 0x1e && e.extension != 1) return '.';  // endbr64
  return two_byte_writes[opcode];
}

RegSet clobbers_of(const Encoding& e) {
  const RegSet rm = e.map == 0 && (e.opcode == 0x80 || e.opcode == 0xf6 || e.opcode == 0xfe)
                        ? byte_register(e.rm, e)
                        : bit(e.rm);
  switch (writes_of(e)) {
    case 'r': return bit(e.reg);
    case 'm': return rm;
    case 'x': return bit(e.reg) | rm;
    case 'o': return bit(e.in_opcode()) | (e.opcode >> 4 == 9 ? bit(Reg::rax) : 0);
    case 'R': return byte_register(e.reg, e);
    case 'M': return byte_register(e.rm, e);
    case 'X': return byte_register(e.reg, e) | byte_register(e.rm, e);
    case 'O': return byte_register(e.in_opcode(), e);
    case 'a': return scratch;
    case 's': return scratch | bit(Reg::rsi) | bit(Reg::rdi);
    case 'c': return e.extension == 7 ? 0 : rm;
    case 'f': return e.extension < 2 ? rm : 0;
    case 'v':  // Bit manipulation: blsr and its kin write the VEX register, and mulx does too.
      return (e.opcode == 0xf3 ? 0 : bit(e.reg)) |
             (e.opcode == 0xf3 || e.opcode == 0xf6 ? bit(e.vex_reg) : 0);
    case 'A':
      if (e.map == 0) return e.extension < 2 ? 0 : e.extension < 4 ? rm : scratch;
      return scratch | bit(Reg::rbx) | bit(Reg::r11) | rm | byte_register(e.rm, e);
    default: return 0;
  }
}

StackEffect effect(Op op, Reg reg = Reg::none, Reg base = Reg::none, std::int64_t value = 0) {
  return {.op = op, .reg = reg, .base = base, .value = value};
}

StackEffect relative(Op op, const Encoding& e) {
  return effect(op, Reg::none, Reg::none, e.immediate);
}

// Moves and arithmetic on whole 64-bit registers.
StackEffect wide_effect(const Encoding& e) {
  const bool to_register = e.rm != Reg::none, plain_memory = e.base != Reg::none;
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

StackEffect effect_of(const Encoding& e) {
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

StackEffect decode_stack_effect(std::span<const std::uint8_t, decode_window> bytes) noexcept {
  const std::uint8_t* at = bytes.data();
  Encoding e;
  take_prefixes(at, e);
  take_opcode(at, e);
  const char operands = operands_of(e);
  if (operands == 'x') return {};
  if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 'g') take_modrm(at, e);
  if (const unsigned size = immediate_bytes(operands, e)) e.immediate = take_signed(at, size);

  StackEffect result = effect_of(e);
  result.length = at - bytes.data();
  if (result.op == Op::other || result.op == Op::branch) result.clobbers = clobbers_of(e);
  return result;
}

StackEffect CodeReader::at(Address pc) noexcept {
  constexpr std::size_t longest = 15;
  std::uint64_t offset = pc - begin_;
  if (offset > buffered || offset + longest > readable_) {
    begin_ = {pc.value & ~std::uint64_t{7}};
    offset = pc - begin_;
    readable_ = memory_.copy(begin_, std::span(bytes_).first(buffered));
  }
  const StackEffect decoded =
      decode_stack_effect(std::span(bytes_).subspan(offset).first<decode_window>());
  return offset + decoded.length <= readable_ ? decoded : StackEffect{};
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

}  // namespace jitsight::x86
