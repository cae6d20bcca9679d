#pragma once

#include <array>

#include "arch/value.h"
#include "base/memory.h"

namespace jitsight::arch {

// The stores that a run ahead would have made. Loads see them, and the process does not.
// All zeros is an empty log.
class StoreLog {
 public:
  void clear() noexcept {
    ++generation_;
    size_ = 0;
  }

  // Leaves room for the largest store of one instruction.
  bool is_nearly_full() const { return size_ > words_.size() * 3 / 4; }

  // At most eight bytes. Without a value, they become unknown.
  void store(Address address, unsigned bytes, Value value) noexcept {
    for_each_word(address, bytes, [&](Address at, std::uint64_t mask, int shift) {
      Word& word = slot_of(at);
      if (word.generation != generation_) {
        word = {at, 0, 0, 0, generation_};
        ++size_;
      }
      word.value = (word.value & ~mask) | (shifted(*value, shift) & mask);
      word.written |= mask;
      word.unknown = value ? word.unknown & ~mask : word.unknown | mask;
    });
  }

  struct Loaded {
    std::uint64_t value = 0;
    std::uint32_t known = true, readable = true;
  };

  Loaded load(const Memory& memory, Address address, unsigned bytes) noexcept {
    Loaded loaded;
    for_each_word(address, bytes, [&](Address at, std::uint64_t mask, int shift) {
      const Word& word = slot_of(at);
      const std::uint64_t written = word.generation == generation_ ? word.written & mask : 0;
      std::uint64_t value = word.value & written;
      loaded.known &= (word.unknown & written) == 0;
      if (written != mask) {
        const Memory::Word real = memory.aligned_word(at);
        loaded.readable &= real.readable != 0;
        value |= real.value & mask & ~written;
      }
      loaded.value |= shifted(value, -shift);
    });
    return loaded;
  }

 private:
  struct Word {
    Address address;
    std::uint64_t value, written, unknown, generation;
  };

  static std::uint64_t shifted(std::uint64_t bits, int left) {
    return left >= 0 ? bits << left : bits >> -left;
  }

  // Calls `use(word, mask, shift)`, where `shift` takes the value's bits to their place in the
  // word.
  template <typename Use>
  static void for_each_word(Address address, unsigned bytes, Use use) {
    const int shift = 8 * int(address.value % 8);
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * bytes);
    const Address word{address.value & ~std::uint64_t{7}};
    use(word, mask << shift, shift);
    if (shift + 8 * bytes > 64) use(word + 8, mask >> (64 - shift), shift - 64);
  }

  Word& slot_of(Address word) {
    std::size_t i = word.value / 8 % words_.size();
    while (words_[i].generation == generation_ && words_[i].address != word)
      i = (i + 37) % words_.size();
    return words_[i];
  }

  std::array<Word, 512> words_;
  std::uint64_t generation_;
  std::size_t size_;
};

}  // namespace jitsight::arch
