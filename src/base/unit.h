#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace jitsight {

// What the weights of an event's samples count. Stored as its value, so that never changes.
enum class WeightUnit : std::uint8_t { samples = 0, bytes = 1, nanoseconds = 2 };

constexpr std::string_view name_of(WeightUnit unit) {
  return std::array{"samples", "bytes", "nanoseconds"}[std::size_t(unit)];
}

}  // namespace jitsight
