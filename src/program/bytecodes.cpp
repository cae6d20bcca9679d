// JVM Specification, chapter 6, and from 203 on HotSpot's share/interpreter/bytecodes.hpp.
#include "program/bytecodes.h"

#include <algorithm>
#include <optional>

namespace jitsight::program {
namespace {

constexpr std::uint8_t iinc = 132, tableswitch = 170, lookupswitch = 171, wide = 196,
                       fast_linearswitch = 228, fast_binaryswitch = 229;

struct Opcodes {
  std::uint8_t first, last, length;
  std::optional<Touch> touch{};
};

// HotSpot fuses a sequence by replacing its first opcode, and leaves the others in place.
constexpr Opcodes opcodes[] = {
    {0, 15, 1},                   // Constants
    {16, 16, 2},                  // bipush
    {17, 17, 3},                  // sipush
    {18, 18, 2},                  // ldc
    {19, 20, 3},                  // ldc_w, ldc2_w
    {21, 25, 2},                  // iload to aload
    {26, 45, 1},                  // iload_0 to aload_3
    {46, 53, 1, Touch::load},     // iaload to saload
    {54, 58, 2},                  // istore to astore
    {59, 78, 1},                  // istore_0 to astore_3
    {79, 86, 1, Touch::store},    // iastore to sastore
    {87, 131, 1},                 // The stack, and arithmetic
    {iinc, iinc, 3},              //
    {133, 152, 1},                // Conversions and compares
    {153, 168, 3},                // Branches
    {169, 169, 2},                // ret
    {172, 177, 1},                // Returns
    {178, 178, 3, Touch::load},   // getstatic
    {179, 179, 3, Touch::store},  // putstatic
    {180, 180, 3, Touch::load},   // getfield
    {181, 181, 3, Touch::store},  // putfield
    {182, 184, 3, Touch::call},   // invokevirtual to invokestatic
    {185, 186, 5, Touch::call},   // invokeinterface, invokedynamic
    {187, 187, 3, Touch::call},   // new
    {188, 188, 2, Touch::call},   // newarray
    {189, 189, 3, Touch::call},   // anewarray
    {190, 191, 1},                // arraylength, athrow
    {192, 193, 3},                // checkcast, instanceof
    {194, 195, 1},                // Monitors
    {197, 197, 4, Touch::call},   // multianewarray
    {198, 199, 3},                // ifnull, ifnonnull
    {200, 201, 5},                // goto_w, jsr_w
    {203, 210, 3, Touch::load},   // fast_agetfield to fast_sgetfield
    {211, 219, 3, Touch::store},  // fast_aputfield to fast_sputfield
    {220, 223, 1},                // From aload_0
    {224, 226, 2},                // From iload
    {227, 227, 3, Touch::call},   // fast_invokevfinal
    {230, 230, 2},                // fast_aldc
    {231, 231, 3},                // fast_aldc_w
    {232, 232, 1},                // return_register_finalizer
    {233, 233, 3, Touch::call},   // invokehandle
    {234, 234, 3, Touch::load},   // nofast_getfield
    {235, 235, 3, Touch::store},  // nofast_putfield
    {236, 236, 1},                // nofast_aload_0
    {237, 237, 2},                // nofast_iload
};

std::int64_t big_endian_at(std::string_view code, std::size_t at) {
  std::uint32_t value = 0;
  for (const char byte : code.substr(std::min(at, code.size()), 4)) {
    value = value << 8 | std::uint8_t(byte);
  }
  return std::int32_t(value);
}

// Not positive for a bytecode that is unknown or malformed.
std::int64_t variable_length(std::string_view code, std::size_t bci) {
  const std::size_t table = (bci + 4) / 4 * 4;
  const auto padded = std::int64_t(table - bci);
  switch (std::uint8_t(code[bci])) {
    case wide: return code.substr(bci + 1).starts_with(char(iinc)) ? 6 : 4;
    case tableswitch:
      return padded + 12 +
             4 * (big_endian_at(code, table + 8) - big_endian_at(code, table + 4) + 1);
    case lookupswitch:
    case fast_linearswitch:
    case fast_binaryswitch: return padded + 8 + 8 * big_endian_at(code, table + 4);
    default: return 0;
  }
}

}  // namespace

std::vector<Touching> heap_bytecodes(std::string_view code) {
  code = code.substr(0, UINT16_MAX);
  std::vector<Touching> found;
  for (std::size_t bci = 0; bci < code.size();) {
    const auto opcode = std::uint8_t(code[bci]);
    const auto* known = std::ranges::find_if(opcodes, [&](const Opcodes& range) {
      return range.first <= opcode && opcode <= range.last;
    });
    const bool is_fixed = known != std::end(opcodes);
    const std::int64_t length = is_fixed ? known->length : variable_length(code, bci);
    const auto touch = is_fixed     ? known->touch
                       : length > 0 ? std::nullopt
                                    : std::optional(Touch::call);
    if (touch) found.push_back({std::uint16_t(bci), *touch});
    if (length <= 0) break;
    bci += length;
  }
  return found;
}

}  // namespace jitsight::program
