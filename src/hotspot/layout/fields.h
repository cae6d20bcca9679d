// A class's table of fields.
#pragma once

#include <bit>

#include "hotspot/heap/objects.h"
#include "hotspot/layout/compressed_ints.h"

namespace jitsight::hotspot {

inline bool symbol_is(const Memory& memory, const Vm& vm, Address symbol, std::string_view name) {
  ByteStream text(memory, symbol + vm.layout.symbol.body);
  return memory.read<std::uint16_t>(symbol + vm.layout.symbol.length) == name.size() &&
         std::ranges::all_of(name, [&](char c) { return char(text.byte()) == c; });
}

struct Field {
  std::uint32_t name, descriptor, offset, access;
  bool is_injected = false;  // Added by the JVM, and named from its own symbols. Those come last.
};

// The fields that a class itself declares. HotSpot: share/oops/fieldInfo.hpp.
class Fields {
 public:
  Fields(const Memory& memory, const Objects& objects, Address klass)
      : stream_(memory,
                memory.address_at(klass + objects.fields).value_or(Address{}) + length_bytes,
                objects.vm.excluded_bytes),
        is_compressed_(objects.field_count == 0) {
    left_ = is_compressed_ ? stream_.next()
                           : memory.read<std::uint16_t>(klass + objects.field_count).value_or(0);
    if (is_compressed_) left_ += stream_.next();
    left_ = std::min<std::uint32_t>(left_, UINT16_MAX);
  }

  std::optional<Field> next() {
    if (left_ == 0 || !stream_.ok()) return std::nullopt;
    --left_;
    if (is_compressed_) {
      constexpr std::uint32_t flags_with_a_value = 0b10101, injected_flag = 0b10;
      Field field{stream_.next(), stream_.next(), stream_.next(), stream_.next()};
      const std::uint32_t flags = stream_.next();
      field.is_injected = flags & injected_flag;
      for (int i = std::popcount(flags & flags_with_a_value); i > 0; --i) stream_.next();
      return field;
    }
    constexpr int tag_bits = 2;
    const std::uint32_t access = half(), name = half(), descriptor = half();
    half();  // Its initial value.
    return Field{name, descriptor, stream_.little_endian<std::uint32_t>() >> tag_bits, access};
  }

 private:
  static constexpr int length_bytes = 4;

  std::uint32_t half() { return stream_.little_endian<std::uint16_t>(); }

  CompressedInts stream_;
  const bool is_compressed_;
  std::uint32_t left_;
};

}  // namespace jitsight::hotspot
