#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <optional>

#include "base/id_map.h"

namespace jitsight::sampling {

// A cache of fixed size that signal handlers share without a lock. Two that write one entry at once
// may mix their words, but then its check no longer fits, and it reads as absent.
// All zeros is an empty cache.
template <typename Value, int log2_entries>
class Cache {
  static_assert(sizeof(Value) == 16);
  using Words = std::array<std::uint64_t, 2>;

 public:
  std::optional<Value> find(std::uint64_t key) noexcept {
    for (Entry& entry : set_of(key)) {
      if (load(entry.key) != key) continue;
      const Words words{load(entry.words[0]), load(entry.words[1])};
      if (load(entry.check) == check_of(key, words)) return std::bit_cast<Value>(words);
    }
    return std::nullopt;
  }

  void put(std::uint64_t key, const Value& value) noexcept {
    const auto words = std::bit_cast<Words>(value);
    const std::uint64_t check = check_of(key, words);
    Set& set = set_of(key);
    Entry* chosen = &set[check >> 62];
    for (Entry& entry : set) {
      if (load(entry.key) != key && load(entry.key) != 0) continue;
      chosen = &entry;
      break;
    }
    store(chosen->key, key);
    store(chosen->words[0], words[0]);
    store(chosen->words[1], words[1]);
    store(chosen->check, check);
  }

  // What a handler puts meanwhile may stay.
  void clear() noexcept {
    for (Set& set : sets_) {
      for (Entry& entry : set) store(entry.key, 0);
    }
  }

  void prefetch(std::uint64_t key) noexcept { __builtin_prefetch(&set_of(key)); }

 private:
  struct Entry {
    std::uint64_t key, check;
    Words words;
  };
  using Set = std::array<Entry, 4>;

  static std::uint64_t load(std::uint64_t& word) {
    return std::atomic_ref(word).load(std::memory_order_acquire);
  }
  static void store(std::uint64_t& word, std::uint64_t value) {
    std::atomic_ref(word).store(value, std::memory_order_release);
  }
  static std::uint64_t check_of(std::uint64_t key, Words words) {
    return scatter(std::rotl(scatter(key + words[0]), 32) + words[1]) | 1;
  }
  Set& set_of(std::uint64_t key) { return sets_[scatter(key) >> (66 - log2_entries)]; }

  alignas(sizeof(Set)) std::array<Set, 1 << (log2_entries - 2)> sets_;
};

}  // namespace jitsight::sampling
