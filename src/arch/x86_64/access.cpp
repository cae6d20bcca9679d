// Operand sizes: Intel SDM volume 2, appendix A. The tests compare this file with Zydis.
#include "arch/access.h"

#include <string_view>

namespace jitsight::arch {
namespace {

// What each opcode does to a memory operand, sixteen opcodes to a row. A capital letter writes.
//   .  nothing     ?  too much to say      *  see `special`
//   b  a byte      w  two bytes            q  eight bytes        v  the operand size
//   c, u  reads and writes a byte, or the operand size           y  four bytes, or eight with W
//   x  a vector    h  half a vector        f, e  a quarter, an eighth    l  sixteen bytes
//   s  by the prefix: a vector, a float or a double              d  four bytes
constexpr std::string_view one_byte_uses =
    "cubv....cubv...."
    "cubv....cubv...."
    "cubv....cubv...."
    "cubv....bvbv...."
    "................"
    "................"
    "...*.....v.v...."
    "................"
    "**.*bvcuBVbv?.??"
    "................"
    "................"
    "................"
    "cu....BV........"
    "cucu....********"
    "................"
    "......**......c*";
constexpr std::string_view two_byte_uses =
    "????.........?.."
    "sS*Qxx*Q..??...."
    "................"
    "................"
    "vvvvvvvvvvvvvvvv"
    ".sssxxxxss*xssss"
    "xxxxxxxxxxxxxxyx"
    "xxxxxxx.????xx*X"
    "................"
    "BBBBBBBBBBBBBBBB"
    "...?uu.....?uu*v"
    "cu??????v.*?vvbw"
    "cusYw.x?........"
    "xlllxxQ.xxxxxxxx"
    "xllxxx*Xxxxxxxxx"
    "xlllxxx?xxxxxxx.";
constexpr std::string_view map_2_uses =
    "xxxxxxxxxxxxxxxx"
    "xxxhxxxxdql?xxxx"
    "hfehfhxxxxxx????"
    "hfehfhxxxxxxxxxx"
    "xxx?xxxx????????"
    "xxxxxx??dql?????"
    "????xxx?????????"
    "xxxx?xxxbw???xxx"
    "???x?????????x?x"
    "??????xxxyxyxyxy"
    "??????xxxyxyxyxy"
    "????xxxxxyxyxyxy"
    "????x??????????x"
    "???????????xxxxx"
    "????????????????"
    "**yy?yyy????????";
constexpr std::string_view map_3_uses =
    "xxxxxxx?xxdqxxxx"
    "????BWYDlL???Hxx"
    "bdyx?xx?????????"
    "????????lL????xx"
    "xxxxx?x???xxx???"
    "????????????????"
    "llll????????????"
    "????????????????";

constexpr MemoryUse unknown{0, true, true};

MemoryUse read(unsigned bytes) { return {std::uint8_t(bytes), true, false}; }
MemoryUse write(unsigned bytes) { return {std::uint8_t(bytes), false, true}; }
MemoryUse update(unsigned bytes) { return {std::uint8_t(bytes), true, true}; }

// Eight opcodes from D8, with eight extensions each: the size, as a letter from 'a' or 'A'.
MemoryUse x87_use(const Encoding& e) {
  constexpr std::string_view uses =
      "dddddddd"
      "d?DD?b?B"
      "dddddddd"
      "dDDD?j?J"
      "hhhhhhhh"
      "hHHH???B"
      "bbbbbbbb"
      "bBBBjhJH";
  const char use = uses[(e.opcode - 0xd8) * 8 + e.extension];
  return use == '?' ? unknown : use >= 'a' ? read(use - 'a' + 1) : write(use - 'A' + 1);
}

MemoryUse special_one_byte(const Encoding& e) {
  const unsigned size = e.opcode & 1 ? e.operand_bytes() : 1;
  switch (e.opcode) {
    case 0x63: return e.narrow ? unknown : read(4);
    case 0x80:
    case 0x81:
    case 0x83: return e.extension == 7 ? read(size) : update(size);
    case 0xf6:
    case 0xf7: return e.extension == 2 || e.extension == 3 ? update(size) : read(size);
    case 0xff:
      if (e.extension < 2) return update(size);
      return e.extension % 2 == 0 && !e.narrow ? read(8) : unknown;
    default: return x87_use(e);
  }
}

MemoryUse special(const Encoding& e) {
  if (e.map == 0) return special_one_byte(e);
  const Prefix prefix = e.prefix;
  const unsigned vector = e.vector_bytes;
  switch (e.opcode) {
    case 0x12:
      if (prefix == Prefix::xf2 && vector > 16) return read(vector);
      [[fallthrough]];
    case 0x16: return read(prefix == Prefix::xf3 ? vector : 8);
    case 0x5a:
      if (prefix == Prefix::none) return read(vector / 2);
      return read(prefix == Prefix::x66 ? vector : prefix == Prefix::xf3 ? 4 : 8);
    case 0x7e: return prefix == Prefix::xf3 ? read(8) : write(e.wide() ? 8 : 4);
    case 0xae:  // ldmxcsr and stmxcsr; the others save or restore everything.
      return e.extension == 2 ? read(4) : e.extension == 3 ? write(4) : unknown;
    case 0xba: return e.extension == 4 ? read(e.operand_bytes()) : update(e.operand_bytes());
    case 0xe6: return read(prefix == Prefix::xf3 && !(e.evex && e.wide()) ? vector / 2 : vector);
    case 0xf0: return read(prefix == Prefix::xf2 ? 1 : e.operand_bytes());  // crc32, movbe
    default: return prefix == Prefix::xf2 ? read(e.operand_bytes()) : write(e.operand_bytes());
  }
}

// Row 2 of the two-byte map: moves, conversions and comparisons.
MemoryUse conversion_use(const Encoding& e) {
  const bool scalar = e.prefix >= Prefix::xf3;
  switch (e.opcode) {
    case 0x28: return read(e.vector_bytes);
    case 0x29: return write(e.vector_bytes);
    case 0x2a: return scalar ? read(e.wide() ? 8 : 4) : unknown;
    case 0x2b: return scalar ? unknown : write(e.vector_bytes);
    case 0x2c:
    case 0x2d: return scalar ? read(e.prefix == Prefix::xf3 ? 4 : 8) : unknown;
    default: return scalar ? unknown : read(e.prefix == Prefix::x66 ? 8 : 4);
  }
}

char use_letter(const Encoding& e) {
  const unsigned opcode = e.opcode, row = opcode >> 4;
  switch (e.map) {
    case 0: return one_byte_uses[opcode];
    case 1:
      if (opcode == 0x0d) return '.';
      if (opcode == 0xb6 || opcode == 0xb7) return opcode & 1 ? 'w' : 'b';
      if (e.vector && (row == 9 || row == 4)) return '?';  // Mask registers.
      if (!e.vector && e.prefix == Prefix::none &&
          (row == 6 || row == 7 || row >= 0xd || opcode == 0xc4)) {
        return '?';  // MMX
      }
      return two_byte_uses[opcode];
    case 2:
      // With other prefixes, these rows are MMX, or stores that narrow each element.
      if (opcode == 0xf6 && e.prefix == Prefix::none) return '?';  // wrss
      return e.prefix == Prefix::x66 || row == 0xf ? map_2_uses[opcode] : '?';
    case 3:
      if (opcode == 0xf0) return 'y';
      return opcode < map_3_uses.size() && e.prefix == Prefix::x66 ? map_3_uses[opcode] : '?';
    default: return '?';
  }
}

unsigned bytes_of(char letter, const Encoding& e) {
  switch (letter) {
    case 'b':
    case 'c': return 1;
    case 'w': return 2;
    case 'd': return 4;
    case 'q': return 8;
    case 'l': return 16;
    case 'y': return e.wide() ? 8 : 4;
    case 'x': return e.vector_bytes;
    case 'h': return e.vector_bytes / 2;
    case 'f': return e.vector_bytes / 4;
    case 'e': return e.vector_bytes / 8;
    case 's': return e.prefix == Prefix::xf3 ? 4 : e.prefix == Prefix::xf2 ? 8 : e.vector_bytes;
    default: return e.operand_bytes();
  }
}

std::optional<PastAccess> string_access(const Encoding& e, const Registers& after, Address byte) {
  const std::int64_t size = string_element_bytes(e);
  if (size == 0) return std::nullopt;
  // Fast strings report a watchpoint at the end of a whole group of elements.
  const std::int64_t reach = e.prefix >= Prefix::xf3 ? 4096 : size;
  for (const Reg pointer : {Reg::rdi, Reg::rsi}) {
    const bool writes = pointer == Reg::rdi, used = (e.opcode & 0xfe) != (writes ? 0xac : 0xaa);
    const std::int64_t behind = after.get(pointer).value_or(Address{}) - byte;
    if (!used || behind <= 0 || behind > reach) continue;
    const Address element = byte + (behind - 1) % size + 1 - size;
    return PastAccess{{element, element + size}, !writes, writes, false};
  }
  return std::nullopt;
}

// Moves, comparisons and arithmetic. A whole vector is moved alike whatever it holds.
bool is_scalar_floating(const Encoding& e) {
  if (e.map != 1) return false;
  if (e.opcode == 0x2e || e.opcode == 0x2f) return true;
  return e.prefix >= Prefix::xf3 &&
         (e.opcode == 0x10 || e.opcode == 0x11 || (e.opcode >> 4 == 5 && e.opcode != 0x5b));
}

std::optional<PastAccess> operand_access(const Encoding& e, const Registers& after, bool zero_flag,
                                         Address byte) {
  const MemoryUse use = memory_use(e);
  if (use.bytes == 0 || e.odd_address) return std::nullopt;
  Registers before = after;
  before.forget(clobbers_of(e));
  // A load may have replaced its own base. Java's fields and elements are aligned to their size.
  const Value address = operand_address(e, use.bytes, before, after.pc);
  const Address begin{address ? *address : byte.value / use.bytes * use.bytes};
  const bool failed_exchange = e.map == 1 && (e.opcode & 0xfe) == 0xb0 && !zero_flag;
  const PastAccess access{{begin, begin + use.bytes},
                          use.reads,
                          use.writes && !failed_exchange,
                          e.map == 0 && (e.opcode & 0xfe) == 0xf6 && e.extension == 0,
                          is_scalar_floating(e)};
  return access.bytes.contains(byte) ? std::optional(access) : std::nullopt;
}

}  // namespace

MemoryUse memory_use(const Encoding& e) noexcept {
  if (!e.in_memory) return {};
  if (e.map == 1 && e.opcode >= 0x28 && e.opcode <= 0x2f) return conversion_use(e);
  const char letter = use_letter(e);
  if (letter == '.') return {};
  if (letter == '?') return unknown;
  if (e.broadcast) return read(e.wide() ? 8 : 4);
  if (letter == '*') return special(e);
  const unsigned bytes = bytes_of(char(letter | 0x20), e);
  return letter == 'c' || letter == 'u' ? update(bytes) : letter < 'a' ? write(bytes) : read(bytes);
}

bool uses_vector_registers(const Encoding& e) noexcept {
  if (e.map != 1) return e.map != 0 && e.opcode < 0xf0;
  constexpr std::string_view rows = ".vv..vvv.....vvv";
  if (e.opcode >> 4 == 1) return e.opcode < 0x18;
  return e.vector || rows[e.opcode >> 4] == 'v' ||
         (e.opcode >= 0xc2 && e.opcode <= 0xc6 && e.opcode != 0xc3);
}

unsigned string_element_bytes(const Encoding& e) noexcept {
  const unsigned pair = e.opcode & 0xfe;
  if (e.map != 0 || (pair != 0xa4 && pair != 0xaa && pair != 0xac)) return 0;
  return e.opcode & 1 ? e.operand_bytes() : 1;
}

// Decoding from a wrong byte falls into step within a few instructions. A run that ends exactly at
// the pc, in an instruction that touches the watched byte, has found the right one.
std::optional<PastAccess> find_past_access(const Memory& memory, const Registers& after,
                                           bool zero_flag, Address byte) noexcept {
  CodeReader code(memory);
  if (const Encoding current = code.at(after.pc); current.prefix >= Prefix::xf3) {
    if (const auto unfinished = string_access(current, after, byte)) return unfinished;
  }
  for (const int back : {47, 46, 45, 44, 31, 30, 29, 28}) {
    Address pc = after.pc - back;
    Encoding last;
    while (pc < after.pc) {
      last = code.at(pc);
      pc = pc + std::max<int>(last.length, 1);
    }
    if (pc != after.pc) continue;
    const auto access = last.in_memory ? operand_access(last, after, zero_flag, byte)
                                       : string_access(last, after, byte);
    if (access) return access;
  }
  return std::nullopt;
}

}  // namespace jitsight::arch
