// Encodings: Intel SDM volume 2, chapter 2 and appendix A. The tests compare this file with Zydis.
#include "arch/encoding.h"

#include <cstring>
#include <string_view>

namespace jitsight::arch {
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
      case 0x66:
        e.narrow = true;
        if (e.prefix == Prefix::none) e.prefix = Prefix::x66;
        break;
      case 0xf3: e.prefix = Prefix::xf3; break;
      case 0xf2: e.prefix = Prefix::xf2; break;
      case 0xf0: e.locked = true; break;
      case 0x67: e.short_address = true; [[fallthrough]];
      case 0x64:
      case 0x65: e.odd_address = true; break;
      case 0x26:
      case 0x2e:
      case 0x36:
      case 0x3e: break;
      default: return;
    }
    e.rex = 0;
  }
}

void take_vector_prefix(const std::uint8_t*& at, std::uint8_t first, Encoding& e) {
  const bool two_bytes = first == 0xc5;
  const unsigned last = two_bytes ? at[0] : at[1];
  e.vector = true;
  e.evex = first == 0x62;
  e.map = two_bytes ? 1 : at[0] & (e.evex ? 7 : 31);
  e.rex = 0x40 | (~unsigned{at[0]} >> 5 & (two_bytes ? 4 : 7)) | (two_bytes ? 0 : last >> 4 & 8);
  e.vex_reg = Reg(~last >> 3 & 15);
  e.prefix = Prefix(last & 3);
  e.vector_bytes = 16 << (e.evex ? std::min(at[2] >> 5 & 3, 2) : last >> 2 & 1);
  if (e.evex) {
    e.masked = (at[2] & 7) != 0;
    e.broadcast = at[2] & 0x10;
    e.high_reg = !(at[0] & 0x10);
    e.high_rm = !(at[0] & 0x40);
    e.high_vex_reg = !(at[2] & 8);
  }
  at += two_bytes ? 1 : e.evex ? 3 : 2;
}

void take_opcode(const std::uint8_t*& at, Encoding& e) {
  const std::uint8_t first = *at++;
  if (first == 0xc4 || first == 0xc5 || first == 0x62) {
    take_vector_prefix(at, first, e);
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
  e.in_memory = true;
  e.from_pc = mode == 0 && base == 5;
  if (base == 4) {
    const unsigned sib = *at++, index = (sib >> 3 & 7) | (e.rex & 2) << 2;
    if (index != 4) e.index = Reg(index);
    e.scale = sib >> 6;
    base = sib & 7;
  }
  const bool baseless = mode == 0 && base == 5;
  if (mode != 0 || baseless) e.displacement = std::int32_t(take_signed(at, mode == 1 ? 1 : 4));
  e.scaled_displacement = e.evex && mode == 1;
  if (!baseless) e.base = Reg(base | (e.rex & 1) << 3);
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
  if (opcode == 0x7e && e.prefix == Prefix::xf3) return '.';  // movq between vector registers
  if (e.vector && (opcode >> 4 == 4 || opcode >> 4 == 9)) return opcode == 0x93 ? 'r' : '.';
  if (opcode == 0x1e && e.extension != 1) return '.';  // endbr64
  return two_byte_writes[opcode];
}

}  // namespace

RegSet clobbers_of(const Encoding& e) noexcept {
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

void decode(std::span<const std::uint8_t, decode_window> bytes, Encoding& e) noexcept {
  const std::uint8_t* at = bytes.data();
  e = {};
  take_prefixes(at, e);
  take_opcode(at, e);
  const char operands = operands_of(e);
  if (operands == 'x') return;
  if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 'g') take_modrm(at, e);
  if (const unsigned size = immediate_bytes(operands, e)) e.immediate = take_signed(at, size);
  e.length = at - bytes.data();
}

void CodeReader::read(Address pc, Encoding& e) noexcept {
  constexpr std::size_t longest = 15;
  std::uint64_t offset = pc - begin_;
  if (offset > buffered || offset + longest > readable_) {
    begin_ = {pc.value & ~std::uint64_t{7}};
    offset = pc - begin_;
    readable_ = memory_.copy(begin_, std::span(bytes_).first(buffered));
  }
  decode(std::span(bytes_).subspan(offset).first<decode_window>(), e);
  if (offset + e.length > readable_) e = {};
}

}  // namespace jitsight::arch
