#pragma once

#include <cstdint>

namespace jitsight::sampling {

// SplitMix64.
struct Random {
  std::uint32_t below(std::uint32_t limit) noexcept {
    std::uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits >> 32) * limit >> 32;
  }

  std::uint64_t state;
};

}  // namespace jitsight::sampling
