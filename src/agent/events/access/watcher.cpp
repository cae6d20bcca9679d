#include "agent/events/access/watcher.h"

#include "hotspot/frames/thread.h"

namespace jitsight::sampling {
namespace {

using State = Watch::State;

// Accesses that decide nothing, such as stores while the next load is awaited, each cost a trap.
constexpr std::uint16_t most_hits = 24;

// The bits of a window's value that lie in `bytes`.
std::uint64_t shared_bits(AddressRange window, AddressRange bytes) {
  const auto first = std::max(window.begin, bytes.begin) - window.begin;
  const auto count = std::min(window.end, bytes.end) - window.begin - first;
  return ~std::uint64_t{0} >> (64 - 8 * count) << (8 * first);
}

// JXPerf's rule for floating point.
bool within_a_percent(std::uint64_t first, std::uint64_t second, std::int64_t bytes) {
  const auto value_of = [&](std::uint64_t bits) {
    return bytes == 4 ? std::bit_cast<float>(std::uint32_t(bits)) : std::bit_cast<double>(bits);
  };
  const double change = (value_of(second) - value_of(first)) / value_of(first);
  return change >= -0.01 && change <= 0.01;
}

}  // namespace

Memory::Word UnwatchedMemory::aligned_word(Address address) const noexcept {
  if (!heap_.contains(address)) return memory_.aligned_word(address);
  for (const Watch& watch : set_.watches) {
    if (!watch.point.watches_word(address)) continue;
    std::uint64_t word = 0;
    const bool readable = read_through_kernel(address, std::span(&word, 1));
    return {word, readable};
  }
  return memory_.aligned_word(address);
}

void WasteState::release(WatchSet& set) noexcept {
  for (Watch& watch : set.watches) {
    if (watch.is_on_data()) count(watch.undecided, Count::watch_open);
    watch.point.close();
    budget.give_back();
  }
  set = {};
  sets_in_use &= ~(std::uint64_t{1} << (&set - sets.data()));
}

Watcher::Watcher(const Interrupt& interrupt, WatchSet& set) noexcept
    : interrupt_(interrupt),
      waste_(*interrupt.sampler.waste),
      set_(set),
      memory_(interrupt.memory, waste_.heap.bounds, set),
      registers_(interrupt.context),
      clock_(waste_.events & bit(Event::reuse) ? read_clock(CLOCK_THREAD_CPUTIME_ID) - set.own_time
                                               : Nanos{}) {}

void Watcher::end(Watch& watch, Count how) noexcept {
  waste_.count(std::exchange(watch.undecided, 0), how);
  watch.state = State::free;
}

void Watcher::finish() noexcept {
  for (Watch& watch : set_.watches) {
    if (watch.state == State::free) watch.point.disarm();
  }
  if (waste_.events & bit(Event::reuse))
    set_.own_time = read_clock(CLOCK_THREAD_CPUTIME_ID) - clock_;
}

bool Watcher::handle_hits() noexcept {
  // A collection moves objects and reuses their memory, so no pair may span one.
  const std::uint64_t stamp =
      (waste_.pauses << 32) + waste_.heap.collection_stamp(interrupt_.memory);
  const bool collected = std::exchange(set_.collection_stamp, stamp) != stamp;
  bool resumes = false;
  FollowUp follow_up;
  for (Watch& watch : set_.watches) {
    if (watch.state == State::free) continue;
    const std::uint64_t hits = watch.point.new_hits();
    if (watch.state == State::resuming) {
      if (hits == 0) continue;
      watch.state = State::free;
      resumes = registers_.pc == set_.resume_at;
    } else if (watch.state == State::awaiting) {
      if (hits > 0) follow_up = arrive(watch);
    } else if (watch.is_on_the_side()) {
      if (collected) {
        drop_side_watch(watch);
      } else if (hits > 0) {
        watch.state == State::probing ? end_probe(watch) : note_neighbour(watch);
      }
    } else if (collected) {
      end(watch, Count::watch_collected);
    } else if (hits > 1) {
      // The signal was held up, so what the first access did is no longer to be seen.
      end(watch,
          watch.state == State::expecting ? Count::watch_unconfirmed : Count::watch_undecoded);
    } else if (hits == 1) {
      watch.state == State::expecting ? confirm(watch) : judge(watch);
    }
  }
  follow(follow_up);
  return resumes;
}

void Watcher::drop_unconfirmed() noexcept {
  for (Watch& watch : set_.watches) {
    if (watch.state != State::watching && watch.state != State::awaiting &&
        watch.state != State::probing)
      end(watch, Count::watch_unconfirmed);
  }
}

void Watcher::drop_all() noexcept {
  for (Watch& watch : set_.watches) {
    watch.is_on_the_side() ? drop_side_watch(watch) : end(watch, Count::watch_backed_off);
  }
}

// Every new sample gets a watchpoint until the next tick. After that, the two lightest watches
// become one: either stays with a chance in proportion to its weight, and then stands for both. So
// each watch's expected weight stays what it was, however long its pair takes.
void Watcher::make_room(int count) noexcept {
  while (std::ranges::count(set_.watches, State::free, &Watch::state) < count) {
    if (auto* side = std::ranges::find_if(set_.watches, &Watch::is_on_the_side);
        side != set_.watches.end()) {
      drop_side_watch(*side);
      continue;
    }
    Watch *lightest = nullptr, *next = nullptr;
    for (Watch& watch : set_.watches) {
      if (watch.state == State::free) continue;
      if (!next || watch.weight < next->weight) next = &watch;
      if (!lightest || next->weight < lightest->weight) std::swap(lightest, next);
    }
    const std::uint32_t both = lightest->weight + next->weight;
    if (set_.random.below(both) < lightest->weight) std::swap(lightest, next);
    end(*lightest, Count::watch_merged);
    next->weight = both;
    // Most of such a weight is that of addresses that are never touched again.
    if (both > waste_.heaviest_watch) end(*next, Count::watch_expired);
  }
}

Watch* Watcher::free_watch() noexcept {
  // One that is still switched on saves the call that would switch it off.
  Watch* found = nullptr;
  for (Watch& watch : set_.watches) {
    if (watch.state == State::free && (!found || watch.point.is_armed())) found = &watch;
  }
  return found;
}

bool Watcher::watch(const Pick& pick, EventSet events, std::uint32_t weight) noexcept {
  // The debug registers cannot watch for reads alone. It can for writes, which saves the traps of
  // earlier reads.
  const bool writes_only =
      !(events & (bit(Event::redundant_load) | bit(Event::reuse))) &&
      (pick.earlier_accesses > pick.earlier_writes || !(events & bit(Event::dead_store)));
  Watch* watch = free_watch();
  if (!watch ||
      !watch->point.arm(pick.byte, writes_only ? Watchpoint::write : Watchpoint::any_access))
    return false;
  watch->state = State::expecting;
  watch->undecided = events;
  watch->hits_to_skip = writes_only ? pick.earlier_writes : pick.earlier_accesses;
  watch->hits_left = most_hits;
  watch->weight = weight;
  watch->pick = pick;
  return true;
}

bool Watcher::break_at(Address pc) noexcept {
  Watch* watch = free_watch();
  if (!watch || !watch->point.arm(pc, Watchpoint::execution)) return false;
  watch->state = State::resuming;
  set_.resume_at = pc;
  return true;
}

void Watcher::confirm(Watch& watch) noexcept {
  if (watch.hits_to_skip > 0) return void(--watch.hits_to_skip);
  const arch::Access& access = watch.pick.access;
  const bool is_unfinished = access.element_bytes != 0 && registers_.pc == access.pc;
  const auto value = read_window(watch);
  if ((registers_.pc != access.pc + access.length && !is_unfinished) || !value) {
    return end(watch, Count::watch_unconfirmed);
  }
  const FirstAccessMessage message{key_of(watch)};
  if (is_unfinished) stack(Arrival::interrupted);
  if (!send(MessageKind::first_access, bytes_of(message)))
    return end(watch, Count::watch_undecoded);
  watch.state = State::watching;
  watch.latest_value = *value;
  const bool is_load = watch.undecided & bit(Event::redundant_load);
  watch.first_value = is_load && access.writes ? access.loaded : *value;
  if (watch.undecided & (bit(Event::reuse) | bit(Event::false_sharing))) begin_object_pair(watch);
  if (!(watch.undecided & bit(Event::dead_store))) return;

  if (may_be_for_another_thread(watch.pick)) decide(watch, Event::dead_store, false);
  const auto trigger = watch.undecided & (bit(Event::dead_store) | bit(Event::reuse))
                           ? Watchpoint::any_access
                           : Watchpoint::write;
  if (watch.undecided && !watch.point.arm(watch.pick.byte, trigger))
    end(watch, Count::watch_undecoded);
}

// Volatile, locked and release stores are, and a watchpoint does not see that thread.
bool Watcher::may_be_for_another_thread(const Pick& pick) const noexcept {
  const arch::Access& access = pick.access;
  const hotspot::Vm& vm = interrupt_.sampler.sources.vm;
  if (pick.may_be_ordered) return true;
  if (access.in_vector_register || access.element_bytes != 0) return false;
  const bool may_be_first_field =
      !access.indexed && access.displacement >= 8 && access.displacement <= 16;
  return hotspot::is_from_intrinsic_call(interrupt_.memory, vm, access.pc) ||
         (may_be_first_field &&
          waste_.heap.is_atomic_object(memory_, vm, access.address - access.displacement));
}

// A thread that is in Java code enters the JVM's own only for a barrier or another helper.
bool Watcher::is_by_the_jvm(const arch::PastAccess& access) const noexcept {
  const hotspot::Vm& vm = interrupt_.sampler.sources.vm;
  if (vm.code.contains(registers_.pc)) return waste_.heap.colours_references && access.tests_bits;
  return waste_.heap.colours_references &&
         hotspot::thread_state(interrupt_.memory, vm, interrupt_.slot.java_thread) ==
             hotspot::ThreadState::java;
}

void Watcher::judge(Watch& watch) noexcept {
  const bool zero_flag = arch::flags_of(interrupt_.context) & arch::LookAhead::zero;
  const auto access =
      arch::find_past_access(interrupt_.memory, registers_, zero_flag, watch.pick.byte);
  const auto value = read_window(watch);
  if (!access || !value) return end(watch, Count::watch_undecoded);

  const std::uint64_t before = std::exchange(watch.latest_value, *value);
  const auto is_same = [&](std::uint64_t second) {
    const AddressRange window = watch.pick.window;
    return ((second ^ watch.first_value) & shared_bits(window, access->bytes)) == 0 ||
           (waste_.tolerates_rounding && access->is_floating &&
            window.begin == access->bytes.begin && window.end == access->bytes.end &&
            within_a_percent(watch.first_value, second, window.end - window.begin));
  };
  if (!is_by_the_jvm(*access)) {
    note_reuse(watch, access->writes);
    decide(watch, Event::dead_store, access->writes && !access->reads);
    if (access->writes) decide(watch, Event::silent_store, is_same(*value));
    if (access->reads)
      decide(watch, Event::redundant_load, is_same(access->writes ? before : *value));
  }
  if (watch.undecided == bit(Event::silent_store) &&
      !watch.point.arm(watch.pick.byte, Watchpoint::write)) {
    end(watch, Count::watch_undecoded);
  }
  if (--watch.hits_left == 0) end(watch, Count::watch_expired);
}

void Watcher::decide(Watch& watch, Event event, bool wasted) noexcept {
  if (!(watch.undecided & bit(event))) return;
  const VerdictMessage message{
      interrupt_.time, interrupt_.slot.id, watch.weight, key_of(watch), event, wasted};
  settle(watch, event,
         wasted ? send(MessageKind::verdict, bytes_of(message))
                : interrupt_.sampler.sources.ring.write(MessageKind::verdict, {bytes_of(message)}));
}

// With the stack of the access that has trapped.
bool Watcher::send(MessageKind kind, Bytes head) noexcept {
  const auto frames = stack(Arrival::trapped);
  return !frames.empty() &&
         interrupt_.sampler.sources.ring.write(kind, {head, std::as_bytes(frames)});
}

void Watcher::settle(Watch& watch, Event event, bool was_sent) noexcept {
  if (!was_sent) ++interrupt_.sampler.counters.lost[raw(event)];
  waste_.count(bit(event), was_sent ? Count::watch_judged : Count::watch_undecoded);
  watch.undecided &= ~bit(event);
  if (watch.undecided == 0) watch.state = State::free;
}

std::optional<std::uint64_t> Watcher::read_window(const Watch& watch) const noexcept {
  const AddressRange window = watch.pick.window;
  std::array<std::uint8_t, 8> bytes{};
  const std::size_t size = window.end - window.begin;
  if (memory_.copy(window.begin, std::span(bytes).first(size)) != size) return std::nullopt;
  return std::bit_cast<std::uint64_t>(bytes);
}

std::span<const FrameWord> Watcher::stack(Arrival arrival) noexcept {
  if (stack_.empty()) stack_ = interrupt_.take_stack(arrival);
  return stack_;
}

std::uint16_t Watcher::key_of(const Watch& watch) const noexcept {
  return (&set_ - waste_.sets.data()) * watchpoints_per_thread + (&watch - set_.watches.data());
}

}  // namespace jitsight::sampling
