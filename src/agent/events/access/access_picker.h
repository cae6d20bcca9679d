// Picks the load and the store to watch, by running ahead of the thread.
//
// Ticks pile up behind slow instructions, so the first access after one is a badly biased choice.
// The pick lies a random number of accesses further on.
#pragma once

#include "agent/signal/random.h"
#include "arch/look_ahead.h"
#include "hotspot/heap/heap.h"

namespace jitsight::sampling {

enum AccessKind : std::uint8_t { load, store };
inline constexpr std::array access_kinds = {load, store};

// What is still to be found for one tick. It may take several runs, with the real thread in
// between.
struct Search {
  // The sum of two uniform numbers is spread evenly over the accesses of a loop of any length.
  static std::uint32_t random_distance(Random& random) noexcept {
    return 1 + random.below(10) + random.below(10);
  }

  bool is_open() const { return left[load] + left[store] > 0; }

  std::array<std::uint32_t, 2> left{};  // How many more accesses of each kind. 0: none is wanted.
  std::array<std::uint32_t, 2> weights{1, 1};  // How many ticks each pick stands for.
  int runs_left = 0;
  bool first_instruction_only = false;  // A counter has chosen it.
};

struct Pick {
  arch::Access access;
  Address byte;         // To watch.
  AddressRange window;  // To compare: at most eight bytes around that one.
  std::uint16_t earlier_accesses, earlier_writes;  // To that byte, between now and the pick.
  bool may_be_ordered;                             // A fence follows, or may follow.
};

struct Picks {
  std::array<std::optional<Pick>, 2> of;
  Address resume_at;  // Where the search goes on, if it is still open.
  std::array<bool, 2> was_blocked{};
};

struct PickerScratch {
  struct Seen {
    arch::Access access;
    std::uint16_t step;
    std::array<bool, 2> counts_as;
    bool may_be_ordered;
  };

  arch::LookAhead::Workspace workspace;
  std::array<Seen, 1024> trail;
};

struct PickerSources {
  const Memory& memory;
  const hotspot::Vm& vm;
  const hotspot::Heap& heap;
  AddressRange new_objects;  // Stores of zero there are taken for the JVM's.
};

Picks pick_accesses(const PickerSources& sources, const ucontext_t& context, Search& search,
                    Random& random, PickerScratch& scratch) noexcept;

}  // namespace jitsight::sampling
