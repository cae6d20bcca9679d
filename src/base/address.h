#pragma once

#include <compare>
#include <cstdint>

namespace jitsight {

// A location in the profiled JVM. Not a pointer, because it may be unmapped by now or come from a
// capture: only a Memory can read it.
struct Address {
  std::uint64_t value = 0;

  static Address of(const void* pointer) { return {reinterpret_cast<std::uintptr_t>(pointer)}; }

  constexpr Address operator+(std::int64_t bytes) const { return {value + std::uint64_t(bytes)}; }
  constexpr Address operator-(std::int64_t bytes) const { return {value - std::uint64_t(bytes)}; }
  constexpr std::int64_t operator-(Address other) const {
    return std::int64_t(value - other.value);
  }
  constexpr Address plus_words(std::int64_t n) const { return {value + 8 * std::uint64_t(n)}; }
  constexpr explicit operator bool() const { return value != 0; }
  constexpr auto operator<=>(const Address&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct AddressRange {
  Address begin, end;

  constexpr bool contains(Address address) const { return address >= begin && address < end; }
};

}  // namespace jitsight
