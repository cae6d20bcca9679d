// The agent may depend on libc alone, which has no checksum.
#include <array>

#include "recording/fields.h"

namespace jitsight::recording {
namespace {

constexpr auto remainders = [] {
  constexpr std::uint32_t castagnoli_reflected = 0x82f63b78;
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? castagnoli_reflected : 0);
    table[byte] = crc;
  }
  return table;
}();

}  // namespace

std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) crc = crc >> 8 ^ remainders[(crc ^ std::uint8_t(byte)) & 0xff];
  return ~crc;
}

}  // namespace jitsight::recording
