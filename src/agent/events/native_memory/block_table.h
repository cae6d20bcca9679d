// The addresses of the sampled blocks that have not been freed. Every free looks here, so it takes
// no lock, and mostly reads one byte. All zeros is the empty table.
#pragma once

#include <array>
#include <atomic>

#include "base/address.h"

namespace jitsight::sampling {

class BlockTable {
 public:
  // False if its set is full.
  bool add(Address block) noexcept {
    const std::size_t set = set_of(block);
    ++counts_[set];
    for (auto& way : sets_[set]) {
      if (std::uint64_t none = 0; way.compare_exchange_strong(none, block.value)) return true;
    }
    --counts_[set];
    return false;
  }

  bool may_hold(Address block) const noexcept {
    return counts_[set_of(block)].load(std::memory_order_relaxed) != 0;
  }

  bool holds(Address block) const noexcept {
    for (const auto& way : sets_[set_of(block)]) {
      if (way == block.value) return true;
    }
    return false;
  }

  // Whether it was there.
  bool remove(Address block) noexcept {
    if (!block) return false;
    const std::size_t set = set_of(block);
    for (auto& way : sets_[set]) {
      std::uint64_t found = way.load(std::memory_order_relaxed);
      if (found != block.value || !way.compare_exchange_strong(found, 0)) continue;
      --counts_[set];
      return true;
    }
    return false;
  }

  void clear() noexcept {
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      if (counts_[set] == 0) continue;
      for (const auto& way : sets_[set]) remove({way});
    }
  }

 private:
  static constexpr int set_bits = 15;

  static std::size_t set_of(Address block) {
    const std::uint64_t mixed = block.value * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9 >> (64 - set_bits);
  }

  alignas(64) std::array<std::array<std::atomic<std::uint64_t>, 8>, 1 << set_bits> sets_;
  std::array<std::atomic<std::uint16_t>, 1 << set_bits> counts_;
};

}  // namespace jitsight::sampling
