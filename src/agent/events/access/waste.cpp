#include "agent/events/access/waste.h"

#include "agent/events/access/watcher.h"

namespace jitsight::sampling {
namespace {

constexpr EventSet all_events = ~object_events;
constexpr std::array<EventSet, 2> events_of = {
    bit(Event::redundant_load),
    bit(Event::dead_store) | bit(Event::silent_store) | bit(Event::false_sharing)};

// Each costs a trap.
constexpr int most_resumptions = 5;
constexpr Nanos longest_rest{100'000};

WatchSet* open_watch_set(const Interrupt& interrupt) {
  WasteState& waste = *interrupt.sampler.waste;
  const auto index = claim_bit(waste.sets_in_use);
  if (!index) return nullptr;
  if (!waste.budget.take(watchpoints_per_thread)) {
    waste.sets_in_use &= ~(std::uint64_t{1} << *index);
    return nullptr;
  }
  WatchSet& set = waste.sets[*index];
  for (Watch& watch : set.watches) {
    if (!watch.point.open(interrupt.slot.tid, interrupt.sampler.signal) ||
        !interrupt.sampler.claim_descriptor(watch.point.descriptor(), interrupt.slot)) {
      waste.release(set);
      return nullptr;
    }
  }
  // Only a few, since a program may start threads without end.
  constexpr int credited_threads = 8;
  if (waste.sets_opened++ < credited_threads) interrupt.slot.watch_cost.give_credit();
  set.random.state = interrupt.time.count();
  return &set;
}

class Searcher {
 public:
  Searcher(const Interrupt& interrupt, WatchSet& set)
      : interrupt_(interrupt),
        waste_(*interrupt.sampler.waste),
        set_(set),
        watcher_(interrupt, set) {}

  void run(WasteTick tick, const std::optional<FollowUp>& follow_up) {
    if (watcher_.handle_hits()) search();
    if (interrupt_.slot.watch_cost.must_back_off()) {
      give_up(Count::tick_backed_off);
      watcher_.drop_all();
    }
    if (tick.is_due) start(tick);
    if (follow_up) {
      watcher_.age_object_watches();
      watcher_.follow(*follow_up);
    }
    watcher_.finish();
  }

 private:
  void start(WasteTick tick) {
    watcher_.drop_unconfirmed();
    give_up(Count::tick_unmodelled);
    set_.search_has_armed = false;
    set_.search = {.left = {},
                   .runs_left = most_resumptions,
                   .first_instruction_only = bool(tick.instruction)};
    if (waste_.events & bit(Event::reuse)) set_.reuse_kind = AccessKind(set_.random.below(2));
    int kinds = 0;
    for (const AccessKind kind : access_kinds) {
      if (!(waste_.events & events_of[kind]) && !set_.reuse_kind) continue;
      set_.search.left[kind] = tick.instruction ? 1 : Search::random_distance(set_.random);
      ++kinds;
    }
    note_allocations();
    const bool seeks_sharing = waste_.events & bit(Event::false_sharing);
    watcher_.make_room(kinds + seeks_sharing);
    if (seeks_sharing) watcher_.watch_neighbours(kinds);
    if (!tick.instruction) return search();

    // By now the thread is past the counter's access, and may have touched the address again.
    // The next run of the same instruction is as good a sample, and can be seen exactly.
    set_.search.runs_left = 0;
    if (!watcher_.break_at(tick.instruction)) give_up(Count::tick_unmodelled);
  }

  // Only an object that was made since the last tick can still be waiting for its zeros.
  void note_allocations() {
    const auto buffer = waste_.heap.allocations(interrupt_.memory, interrupt_.slot.java_thread);
    const Address before = std::exchange(set_.allocation_top, buffer.top);
    set_.new_objects = {before >= buffer.start && before <= buffer.top ? before : buffer.start,
                        buffer.end};
  }

  void search() {
    if (waste_.heap.barriers_are_active(interrupt_.memory, interrupt_.slot.java_thread)) {
      return give_up(Count::tick_during_collection);
    }
    const auto buffer = waste_.heap.allocations(interrupt_.memory, interrupt_.slot.java_thread);
    if (buffer.end != set_.new_objects.end) set_.new_objects = {buffer.start, buffer.end};

    const auto wanted = set_.search.left;
    const Picks picks = pick_accesses(
        {watcher_.memory(), interrupt_.sampler.sources.vm, waste_.heap, set_.new_objects},
        interrupt_.context, set_.search, set_.random, interrupt_.scratch.picker);
    // Reuse takes the load or the store, so that each tick counts once.
    const AccessKind first = set_.reuse_kind.value_or(load);
    for (const AccessKind kind : {first, first == load ? store : load}) {
      if (wanted[kind] == 0 || set_.search.left[kind] > 0) continue;
      const auto& pick = picks.of[kind];
      EventSet events = events_of[kind] & waste_.events;
      if (pick && std::exchange(set_.reuse_kind, std::nullopt)) events |= bit(Event::reuse);
      const bool armed =
          pick && events != 0 && watcher_.watch(*pick, events, set_.search.weights[kind]);
      const Count miss =
          pick || picks.was_blocked[kind] ? Count::tick_unmodelled : Count::tick_no_access;
      waste_.count(events, armed ? Count::tick_armed : miss);
      if (armed && !std::exchange(set_.search_has_armed, true))
        waste_.count(all_events, Count::java_ticks_armed);
    }
    if (!set_.search.is_open()) give_up(Count::tick_no_access);
    if (set_.search.is_open() && !watcher_.break_at(picks.resume_at))
      give_up(Count::tick_unmodelled);
  }

  void give_up(Count why) {
    for (const AccessKind kind : access_kinds) {
      if (std::exchange(set_.search.left[kind], 0) > 0) waste_.count(events_of[kind], why);
    }
    if (std::exchange(set_.reuse_kind, std::nullopt)) waste_.count(bit(Event::reuse), why);
  }

  const Interrupt& interrupt_;
  WasteState& waste_;
  WatchSet& set_;
  Watcher watcher_;
};

// Counts the tick, and says whether it is one to use.
bool is_in_java(const Interrupt& interrupt, Address instruction, EventSet events) {
  const AddressRange code = interrupt.sampler.sources.vm.code;
  const Address pc = instruction ? instruction : arch::Registers(interrupt.context).pc;
  const bool in_java = interrupt.slot.java_thread.load() && code.contains(pc);
  interrupt.sampler.waste->count(events, in_java ? Count::java_ticks : Count::tick_outside_java);
  if (!in_java) return false;
  interrupt.slot.sampled.store(true, std::memory_order_relaxed);
  interrupt.slot.last_waste_tick = interrupt.time;
  return true;
}

FollowUp sample_object(const Interrupt& interrupt, const WatchSet* set, ObjectTick tick) {
  if (!set) return ObjectSampler(interrupt, interrupt.memory).sample(tick);
  const UnwatchedMemory memory(interrupt.memory, interrupt.sampler.waste->heap.bounds, *set);
  return ObjectSampler(interrupt, memory).sample(tick);
}

}  // namespace

void probe_watch_cost(const Interrupt& interrupt, arch::Interruption where,
                      std::uint32_t ticks) noexcept {
  ThreadSlot& slot = interrupt.slot;
  Nanos length = ticks * WatchCost::probe_interval;
  Nanos exposed = where == arch::Interruption::user_code ? Nanos{} : length;
  if (!interrupt.sampler.timers_see_kernel) {
    const Nanos clock = read_clock(CLOCK_THREAD_CPUTIME_ID),
                before = std::exchange(slot.watch_cost.cpu_at_probe, clock);
    const Nanos in_kernel =
        before == Nanos{} ? Nanos{} : std::max(clock - before - length, Nanos{});
    length += in_kernel;
    exposed += in_kernel;
  }
  if (slot.watches_in_use.exchange(true)) return;
  const WatchSet* set = slot.watches;
  const bool is_armed = set && std::ranges::any_of(set->watches, [](const Watch& watch) {
                          return watch.point.is_armed();
                        });
  slot.watches_in_use = false;
  interrupt.sampler.waste->slowdown_nanos +=
      slot.watch_cost.note(length, exposed, is_armed).count();
}

void look_at_accesses(const Interrupt& interrupt, WasteTick tick, ObjectTick object_tick) noexcept {
  WasteState& waste = *interrupt.sampler.waste;
  ThreadSlot& slot = interrupt.slot;
  const bool rests = interrupt.time < slot.waste_quiet_until;
  tick.is_due = tick.is_due && !rests && is_in_java(interrupt, tick.instruction, all_events);
  object_tick.is_due =
      object_tick.is_due && !rests && is_in_java(interrupt, object_tick.instruction, object_events);

  // Another thread may be taking the set away from this one, which it thought quiet.
  const bool owns = !slot.watches_in_use.exchange(true);
  std::optional<FollowUp> follow_up;
  if (object_tick.is_due)
    follow_up = sample_object(interrupt, owns ? slot.watches.load() : nullptr, object_tick);
  if (slot.watch_cost.must_back_off()) {
    if (std::exchange(tick.is_due, false)) waste.count(all_events, Count::tick_backed_off);
    if (follow_up && follow_up->instruction) waste.count(object_events, Count::tick_backed_off);
    follow_up.reset();
  }
  const bool awaits = follow_up && follow_up->instruction;
  const bool needs_set = tick.is_due || ((awaits || (follow_up && follow_up->probe)) &&
                                         interrupt.sampler.objects->has_watchpoints);
  if (owns && !slot.watches && needs_set) slot.watches = open_watch_set(interrupt);
  const bool has_set = owns && slot.watches;
  if (has_set) {
    Searcher(interrupt, *slot.watches.load()).run(tick, follow_up);
  } else {
    if (needs_set) waste.short_of_sets = true;
    if (tick.is_due) waste.count(all_events, Count::tick_no_descriptor);
    if (awaits) waste.count(object_events, Count::tick_no_descriptor);
  }
  if (owns) slot.watches_in_use = false;
  if (!has_set && !follow_up && !object_tick.is_due) return;

  // At a high rate this work sets off the next tick, before the thread has come to the picks.
  const Nanos end = now();
  slot.waste_quiet_until = end + std::min(end - interrupt.time, longest_rest);
}

}  // namespace jitsight::sampling
