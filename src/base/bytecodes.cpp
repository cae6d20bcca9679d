// JVM Specification, chapter 6, and from 203 on HotSpot's share/interpreter/bytecodes.hpp.
#include "base/bytecodes.h"

#include <algorithm>

#include "base/ids.h"

namespace jitsight {
namespace {

// Sixteen opcodes to a row. 0: it depends on the operands.
constexpr std::string_view lengths =
    "1111111111111111"
    "2323322222111111"
    "1111111111111111"
    "1111112222211111"
    "1111111111111111"
    "1111111111111111"
    "1111111111111111"
    "1111111111111111"
    "1111311111111111"
    "1111111113333333"
    "3333333332001111"
    "1133333335532311"
    "3311043355";

// HotSpot fuses a sequence by replacing its first opcode, and leaves the others in place.
Opcode original_of(std::uint8_t opcode) {
  if (opcode < lengths.size()) return Opcode(opcode);
  switch (opcode) {
    case 203 ... 210:
    case 234: return Opcode::getfield;
    case 211 ... 219:
    case 235: return Opcode::putfield;
    case 220 ... 223:
    case 236: return Opcode::aload_0;
    case 224 ... 226:
    case 237: return Opcode::iload;
    case 227:
    case 233: return Opcode::invokevirtual;
    case 228:
    case 229: return Opcode::lookupswitch;
    case 230: return Opcode::ldc;
    case 231: return Opcode::ldc_w;
    case 232: return Opcode::void_return;
    default: return Opcode::unknown;
  }
}

std::int64_t big_endian_at(std::string_view code, std::size_t at) {
  std::uint32_t value = 0;
  for (const char byte : code.substr(std::min(at, code.size()), 4)) {
    value = value << 8 | std::uint8_t(byte);
  }
  return std::int32_t(value);
}

// Not positive for a bytecode that is unknown or malformed.
std::int64_t length_of(Opcode opcode, std::string_view code, std::size_t bci) {
  const std::size_t table = (bci + 4) / 4 * 4;
  const auto padded = std::int64_t(table - bci);
  switch (opcode) {
    case Opcode::unknown: return 0;
    case Opcode::wide: return code.substr(bci + 1).starts_with(char(Opcode::iinc)) ? 6 : 4;
    case Opcode::tableswitch:
      return padded + 12 +
             4 * (big_endian_at(code, table + 8) - big_endian_at(code, table + 4) + 1);
    case Opcode::lookupswitch: return padded + 8 + 8 * big_endian_at(code, table + 4);
    default: return lengths[raw(opcode)] - '0';
  }
}

}  // namespace

std::vector<Bytecode> split_bytecodes(std::string_view code) {
  code = code.substr(0, UINT16_MAX);
  std::vector<Bytecode> found;
  found.reserve(code.size());
  for (std::size_t bci = 0; bci < code.size();) {
    const Opcode opcode = original_of(code[bci]);
    const std::int64_t length = length_of(opcode, code, bci);
    found.push_back({std::uint16_t(bci), length > 0 ? opcode : Opcode::unknown});
    if (length <= 0) break;
    bci += length;
  }
  return found;
}

}  // namespace jitsight
