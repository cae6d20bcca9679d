#pragma once

#include "base/memory.h"

namespace jitsight::hotspot {

// HotSpot's UNSIGNED5 coding, share/utilities/unsigned5.hpp.
class CompressedInts : public ByteStream {
 public:
  CompressedInts(const Memory& memory, Address start, std::uint8_t excluded_bytes)
      : ByteStream(memory, start), excluded_bytes_(excluded_bytes) {}

  std::uint32_t next() noexcept {
    constexpr std::uint8_t first_continuing_byte = 192;
    std::uint32_t sum = 0;
    for (int i = 0; i < 5; ++i) {
      const std::uint8_t value = byte();
      sum += std::uint32_t(value - excluded_bytes_) << (6 * i);
      if (value < first_continuing_byte) break;
    }
    return sum;
  }

  std::int32_t next_signed() noexcept {
    const std::uint32_t zigzag = next();
    return std::int32_t(zigzag >> 1 ^ -(zigzag & 1));
  }

 private:
  std::uint8_t excluded_bytes_;
};

}  // namespace jitsight::hotspot
