#pragma once

#include <cstdint>
#include <type_traits>

namespace jitsight {

// In a recording, 0 means "none" for every kind of id.
enum class MethodId : std::uint32_t {};
enum class PlaceId : std::uint32_t {};
enum class StackId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};
enum class LibraryId : std::uint32_t {};
enum class TracedId : std::uint16_t {};

template <typename Enum>
constexpr auto raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

}  // namespace jitsight
