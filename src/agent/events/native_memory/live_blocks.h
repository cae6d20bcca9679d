// The samples of the blocks and the mappings that have not been freed. For the drain thread.
#pragma once

#include <map>

#include "agent/events/native_memory/block_table.h"
#include "agent/signal/random.h"
#include "recording/records.h"

namespace jitsight::agent {

class LiveBlocks {
 public:
  // `table` tells which blocks are still allocated. Past `capacity`, some stand for others too.
  LiveBlocks(sampling::BlockTable& table, std::size_t capacity, std::uint64_t seed)
      : table_(table), capacity_(capacity), random_{seed} {}

  void add_block(Address block, const recording::Sample& sample);
  void add_mapping(AddressRange pages, const recording::Sample& sample);

  // Leaves those whose samples are later than `time`.
  void unmap(AddressRange pages, Nanos time);

  std::vector<recording::Sample> estimates();
  bool was_thinned() const { return least_priority_ > 0; }

  template <typename Change>
  void change_samples(Change change) {
    drop_freed();
    for (auto* entries : {&blocks_, &mappings_}) {
      for (auto& [start, entry] : *entries) change(entry.sample);
    }
  }

 private:
  struct Entry {
    recording::Sample sample;
    std::uint64_t bytes;  // Of a mapping.
    double first_weight;  // Before any of it was unmapped.
    double priority;      // That weight over a random key in (0, 1].
  };
  using Entries = std::map<Address, Entry>;

  Entry entry_of(const recording::Sample& sample, std::uint64_t bytes);
  void drop_freed();
  void keep_capacity();

  sampling::BlockTable& table_;
  const std::size_t capacity_;
  sampling::Random random_;
  Entries blocks_, mappings_;
  std::size_t sweep_at_ = 0;
  double least_priority_ = 0;
};

}  // namespace jitsight::agent
