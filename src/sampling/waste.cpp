#include "sampling/waste.h"

#include "sampling/watcher.h"

namespace jitsight::sampling {
namespace {

constexpr EventSet all_events = 0xff;
constexpr std::array<EventSet, 2> events_of = {bit(Event::redundant_load),
                                               bit(Event::dead_store) | bit(Event::silent_store)};

// Each costs a trap.
constexpr int most_resumptions = 5;
constexpr Nanos longest_rest{100'000};

WatchSet* open_watch_set(const Visit& visit) {
  Waste& waste = *visit.sampler.waste;
  const auto index = claim_bit(waste.sets_in_use);
  if (!index) return nullptr;
  if (!waste.budget.take(watchpoints_per_thread)) {
    waste.sets_in_use &= ~(std::uint64_t{1} << *index);
    return nullptr;
  }
  WatchSet& set = waste.sets[*index];
  for (Watch& watch : set.watches) {
    if (!watch.point.open(visit.slot.tid, visit.sampler.signal) ||
        !visit.sampler.claim_descriptor(watch.point.descriptor(), visit.slot)) {
      waste.release(set);
      return nullptr;
    }
  }
  set.random.state = visit.time.count();
  return &set;
}

class Searcher {
 public:
  Searcher(const Visit& visit, WatchSet& set)
      : visit_(visit), waste_(*visit.sampler.waste), set_(set), watcher_(visit, set) {}

  void run(WasteTick tick) {
    if (watcher_.handle_hits()) search();
    if (tick.is_due) start(tick);
    watcher_.finish();
    // At a high rate this work sets off the next tick, before the thread has come to the picks.
    const Nanos end = now();
    visit_.slot.waste_quiet_until = end + std::min(end - visit_.time, longest_rest);
  }

 private:
  void start(WasteTick tick) {
    watcher_.drop_unconfirmed();
    give_up(Count::tick_unmodelled);
    visit_.slot.sampled.store(true, std::memory_order_relaxed);
    visit_.slot.last_waste_tick = visit_.time;
    set_.search_has_armed = false;
    set_.search = {.left = {},
                   .runs_left = most_resumptions,
                   .first_instruction_only = bool(tick.instruction)};
    int kinds = 0;
    for (const AccessKind kind : access_kinds) {
      if (!(waste_.events & events_of[kind])) continue;
      set_.search.left[kind] = tick.instruction ? 1 : Search::random_distance(set_.random);
      ++kinds;
    }
    note_allocations();
    watcher_.make_room(kinds);
    if (!tick.instruction) return search();

    // By now the thread is past the counter's access, and may have touched the address again.
    // The next run of the same instruction is as good a sample, and can be seen exactly.
    set_.search.runs_left = 0;
    if (!watcher_.break_at(tick.instruction)) give_up(Count::tick_unmodelled);
  }

  // Only an object that was made since the last tick can still be waiting for its zeros.
  void note_allocations() {
    const auto buffer = waste_.heap.allocations(visit_.memory, visit_.slot.java_thread);
    const Address before = std::exchange(set_.allocation_top, buffer.top);
    set_.new_objects = {before >= buffer.start && before <= buffer.top ? before : buffer.start,
                        buffer.end};
  }

  void search() {
    if (waste_.heap.barriers_are_active(visit_.memory, visit_.slot.java_thread)) {
      return give_up(Count::tick_during_collection);
    }
    const auto buffer = waste_.heap.allocations(visit_.memory, visit_.slot.java_thread);
    if (buffer.end != set_.new_objects.end) set_.new_objects = {buffer.start, buffer.end};

    const auto wanted = set_.search.left;
    const Picks picks =
        pick_accesses({watcher_.memory(), visit_.sampler.sources.vm, waste_.heap, set_.new_objects},
                      visit_.context, set_.search, set_.random, visit_.scratch.picker);
    for (const AccessKind kind : access_kinds) {
      if (wanted[kind] == 0 || set_.search.left[kind] > 0) continue;
      const auto& pick = picks.of[kind];
      const bool armed =
          pick && watcher_.watch(*pick, events_of[kind] & waste_.events, set_.search.weights[kind]);
      const Count miss =
          pick || picks.was_blocked[kind] ? Count::tick_unmodelled : Count::tick_no_access;
      waste_.count(events_of[kind], armed ? Count::tick_armed : miss);
      if (armed && !std::exchange(set_.search_has_armed, true))
        waste_.count(all_events, Count::java_ticks_armed);
    }
    if (set_.search.is_open() && !watcher_.break_at(picks.resume_at))
      give_up(Count::tick_unmodelled);
  }

  void give_up(Count why) {
    for (const AccessKind kind : access_kinds) {
      if (std::exchange(set_.search.left[kind], 0) > 0) waste_.count(events_of[kind], why);
    }
  }

  const Visit& visit_;
  Waste& waste_;
  WatchSet& set_;
  Watcher watcher_;
};

}  // namespace

void look_for_waste(const Visit& visit, WasteTick tick) noexcept {
  Waste& waste = *visit.sampler.waste;
  ThreadSlot& slot = visit.slot;
  if (visit.time < slot.waste_quiet_until) tick = {};
  if (tick.is_due) {
    const Address pc = tick.instruction ? tick.instruction : x86::Registers(visit.context).pc;
    const bool in_java = slot.java_thread.load() && visit.sampler.sources.vm.code.contains(pc);
    waste.count(all_events, in_java ? Count::java_ticks : Count::tick_outside_java);
    if (!in_java) tick = {};
  }

  // Another thread may be taking the set away from this one, which it thought quiet.
  const bool owns = !slot.watches_in_use.exchange(true);
  if (owns && !slot.watches && tick.is_due) slot.watches = open_watch_set(visit);
  if (owns && slot.watches) {
    Searcher(visit, *slot.watches.load()).run(tick);
  } else if (tick.is_due) {
    waste.short_of_sets = true;
    waste.count(all_events, Count::tick_no_descriptor);
  }
  if (owns) slot.watches_in_use = false;
}

}  // namespace jitsight::sampling
