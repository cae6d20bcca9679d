// The agent may depend on libc alone, which has no checksum.
#include <array>
#include <cstring>
#include <utility>

#include "recording/fields.h"

namespace jitsight::recording {
namespace {

// Table k has the remainder of a byte that k zero bytes follow, so that eight go in one step.
constexpr auto remainders = [] {
  constexpr std::uint32_t castagnoli_reflected = 0x82f63b78;
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? castagnoli_reflected : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= std::exchange(crc, 0);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) crc ^= remainders[7 - i][word >> (8 * i) & 0xff];
  }
  for (const char byte : bytes) crc = crc >> 8 ^ remainders[0][(crc ^ std::uint8_t(byte)) & 0xff];
  return ~crc;
}

}  // namespace jitsight::recording
