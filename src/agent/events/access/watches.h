// The state of the search for wasted accesses: what all threads share, and each thread's watches.
#pragma once

#include <atomic>
#include <string_view>

#include "agent/events/access/access_picker.h"
#include "agent/events/access/sampled_objects.h"
#include "agent/events/access/watchpoint.h"
#include "agent/signal/descriptor_budget.h"
#include "protocol/settings.h"

namespace jitsight::sampling {

// One bit for each Event.
using EventSet = std::uint32_t;
constexpr EventSet bit(Event event) { return EventSet(1U << raw(event)); }
constexpr EventSet object_events = bit(Event::objects) | bit(Event::numa);

// What became of ticks and of watches. Each tick and each watch ends up under exactly one.
enum class Count : std::uint8_t {
  tick_outside_java,
  tick_armed,
  tick_no_access,
  tick_unmodelled,
  tick_during_collection,
  tick_no_descriptor,
  watch_judged,
  watch_unconfirmed,
  watch_collected,
  watch_merged,
  watch_expired,
  watch_undecoded,
  watch_open,
  java_ticks,
  java_ticks_armed,
  tick_sampled,  // These three are for objects and numa only.
  tick_allocating,
  tick_no_node,
  tick_backed_off,  // These two are for all events.
  watch_backed_off,
};
inline constexpr auto count_names = std::to_array<std::string_view>({"tick-outside-java",
                                                                     "tick-armed",
                                                                     "tick-no-access",
                                                                     "tick-unmodelled",
                                                                     "tick-during-collection",
                                                                     "tick-no-descriptor",
                                                                     "watch-judged",
                                                                     "watch-unconfirmed",
                                                                     "watch-collected",
                                                                     "watch-merged",
                                                                     "watch-expired",
                                                                     "watch-undecoded",
                                                                     "watch-open",
                                                                     "java-ticks",
                                                                     "java-ticks-armed",
                                                                     "tick-sampled",
                                                                     "tick-allocating",
                                                                     "tick-no-node",
                                                                     "tick-backed-off",
                                                                     "watch-backed-off"});

struct Watch {
  enum class State : std::uint8_t {
    free,
    resuming,   // An execution breakpoint, at which a search goes on.
    expecting,  // The predicted access has not come yet.
    watching,   // It has, and the next one decides.

    // Side watches, which give way to the others.
    awaiting,      // An execution breakpoint, at an access that objects and numa are to sample.
    probing,       // See `Probe`.
    neighbouring,  // On a word of a cache line that another thread has stored to.
  };

  bool is_on_data() const { return state == State::expecting || state == State::watching; }
  bool is_on_the_side() const { return state >= State::awaiting; }

  Watchpoint point;
  State state = State::free;
  EventSet undecided = 0;
  std::uint16_t hits_to_skip = 0, hits_left = 0;
  std::uint32_t weight = 0;
  Pick pick{};
  std::uint64_t first_value = 0, latest_value = 0;  // Of the window.
  MemberId member{};
  Nanos began{};  // By the thread's clock.
  Probe probe{};
};

// One thread's. A thread gets one at its first tick in Java code, and loses it when it goes quiet.
struct WatchSet {
  std::array<Watch, watchpoints_per_thread> watches;
  Search search;
  Address resume_at;
  bool search_has_armed = false;
  std::uint64_t collection_stamp = 0;
  Address allocation_top;  // At the last tick.
  AddressRange new_objects;
  Random random{};
  std::optional<AccessKind>
      reuse_kind;    // Until this tick has a watch for reuse: the one preferred.
  Nanos own_time{};  // The CPU time that the engine has taken, which the thread's clock leaves out.
};

struct WasteState {
  static constexpr std::size_t set_count = 64;

  void count(EventSet which, Count what, std::uint64_t times = 1) noexcept {
    for (which &= events; which != 0; which &= which - 1)
      counts[std::countr_zero(which)][raw(what)].fetch_add(times, std::memory_order_relaxed);
  }

  // Ends what the set still watches, closes its descriptors and frees it. Its thread's handler must
  // not be using it.
  void release(WatchSet& set) noexcept;

  const hotspot::Heap heap;
  const EventSet events;
  const std::uint32_t heaviest_watch;
  DescriptorBudget& budget;
  bool tolerates_rounding = false;

  std::atomic<std::uint64_t> pauses = 0;
  std::atomic<std::int64_t> slowdown_nanos = 0;  // See WatchCost.
  std::atomic<bool> short_of_sets = false;
  std::atomic<std::uint64_t> sets_in_use = 0, sets_opened = 0;
  std::array<WatchSet, set_count> sets{};
  std::array<std::array<std::atomic<std::uint64_t>, count_names.size()>, event_count> counts{};
};

}  // namespace jitsight::sampling
