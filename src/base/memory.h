#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <type_traits>

#include "base/address.h"

namespace jitsight {

// Reads the profiled process. Every read can fail, and none can crash. All reads go through one
// primitive, so that the same walker runs in a signal handler, on a capture and in a test.
class Memory {
 public:
  // Two plain words, which come back in registers where a std::optional would go through memory.
  struct Word {
    std::uint64_t value;
    std::uint64_t readable;
  };

  // `address` is a multiple of 8, so the word never straddles a readable and an unreadable page.
  virtual Word aligned_word(Address address) const noexcept = 0;

  // Makes later reads see what has changed, where earlier ones are kept.
  virtual void look_again() const noexcept {}

  template <typename T>
  requires std::is_integral_v<T> std::optional<T> read(Address address)
  const noexcept {
    const std::uint64_t skipped = address.value % 8;
    const Word low = aligned_word({address.value - skipped});
    if (!low.readable) return std::nullopt;
    std::uint64_t bits = low.value >> (8 * skipped);
    if (skipped + sizeof(T) > 8) [[unlikely]] {
      const Word high = aligned_word({address.value - skipped + 8});
      if (!high.readable) return std::nullopt;
      bits |= high.value << (64 - 8 * skipped);
    }
    return static_cast<T>(bits);
  }

  std::optional<Address> address_at(Address address) const noexcept {
    const auto value = read<std::uint64_t>(address);
    if (!value) return std::nullopt;
    return Address{*value};
  }

  // Returns how many bytes were readable.
  std::size_t copy(Address from, std::span<std::uint8_t> to) const noexcept {
    std::size_t done = 0;
    while (done < to.size()) {
      const std::uint64_t at = from.value + done, skipped = at % 8;
      const Word word = aligned_word({at - skipped});
      if (!word.readable) break;
      const std::size_t count = std::min<std::size_t>(8 - skipped, to.size() - done);
      if (count == 8) {
        std::memcpy(&to[done], &word.value, 8);
      } else {
        for (std::size_t i = 0; i < count; ++i) to[done + i] = word.value >> (8 * (skipped + i));
      }
      done += count;
    }
    return done;
  }

 protected:
  ~Memory() = default;
};

// A run of reads that stand or fall together: a failed one gives 0, and `ok` is false from then on.
class Reader {
 public:
  explicit Reader(const Memory& memory) : memory_(memory) {}

  template <typename T>
  T read(Address address) noexcept {
    const auto value = memory_.read<T>(address);
    ok_ &= value.has_value();
    return value.value_or(0);
  }
  Address address_at(Address address) noexcept { return {read<std::uint64_t>(address)}; }
  bool ok() const { return ok_; }

 private:
  const Memory& memory_;
  bool ok_ = true;
};

// Reads consecutive bytes. After a failure it gives zeros, and `ok` is false.
class ByteStream {
 public:
  ByteStream(const Memory& memory, Address start) : memory_(memory), position_(start) {}

  std::uint8_t byte() noexcept {
    const Address aligned{position_.value & ~std::uint64_t{7}};
    if (aligned != loaded_) {
      const Memory::Word word = memory_.aligned_word(aligned);
      ok_ &= word.readable != 0;
      word_ = ok_ ? word.value : 0;
      loaded_ = aligned;
    }
    return word_ >> (8 * (position_.value++ % 8));
  }

  template <typename T>
  T little_endian() noexcept {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < sizeof(T); ++i) bits |= std::uint64_t{byte()} << (8 * i);
    return static_cast<T>(bits);
  }

  Address position() const { return position_; }
  void seek(Address position) { position_ = position; }
  bool ok() const { return ok_; }

 private:
  const Memory& memory_;
  Address position_;
  Address loaded_{1};
  std::uint64_t word_ = 0;
  bool ok_ = true;
};

}  // namespace jitsight
