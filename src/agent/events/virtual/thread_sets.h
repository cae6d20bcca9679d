// The JDK keeps its virtual threads in sets, for thread dumps: one for each executor and each
// structured scope, and one for all others. This picks a fair sample of their members.
// JDK: jdk.internal.vm.ThreadContainers.
#pragma once

#include <vector>

#include "hotspot/heap/object_reader.h"

namespace jitsight::agent {

inline bool is_virtual(hotspot::ObjectReader& heap, Address thread) {
  return bool(heap.reference(thread, "runContinuation"));
}

class ThreadSets {
 public:
  struct Picked {
    Address object;
    std::uint32_t weight;  // 1 over its chance of being picked.
  };

  // Consecutive rounds pick different members, until all have had their turn.
  ThreadSets(hotspot::ObjectReader& heap, std::uint32_t round) : heap_(heap), round_(round) {}

  void add_set(Address set, std::uint32_t weight = 1);
  void add_containers(Address registry);
  void add_scopes_of(Picked thread);

  // About `budget` threads of the sets that were added. Those that are small give all theirs.
  std::vector<Picked> pick(std::size_t budget);

 private:
  std::uint64_t size_of(Address map);
  void pick_from(Picked map, std::size_t budget, std::vector<Picked>& keys);
  void add_bin(hotspot::ObjectReader::Array table, std::uint64_t index, std::uint32_t weight,
               std::vector<Picked>& keys);

  hotspot::ObjectReader& heap_;
  const std::uint32_t round_;
  std::vector<Picked> maps_;
};

}  // namespace jitsight::agent
