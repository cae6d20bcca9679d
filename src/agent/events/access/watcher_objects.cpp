// The watches of the events that name objects.
#include "agent/events/access/watcher.h"
#include "hotspot/code/code_cache.h"

namespace jitsight::sampling {
namespace {

using State = Watch::State;

constexpr std::uint32_t longest_probe_ticks = 32;
constexpr int most_probes = 3;

// A published store is one word: its line's number, and a time in milliseconds that wraps round.
constexpr int time_bits = 20;
constexpr std::uint64_t time_mask = (1 << time_bits) - 1, freshness_millis = 100;

std::uint64_t millis_of(Nanos time) { return time.count() / 1'000'000 & time_mask; }

}  // namespace

void Watcher::age_object_watches() noexcept {
  for (Watch& watch : set_.watches) {
    if (watch.state == State::awaiting ||
        (watch.state == State::probing && ++watch.weight >= longest_probe_ticks))
      drop_side_watch(watch);
  }
}

void Watcher::drop_side_watch(Watch& watch) noexcept {
  if (watch.state == State::probing)
    interrupt_.sampler.objects->sampled.note_probe(watch.probe, watch.weight, false);
  end(watch, Count::tick_unmodelled);
}

void Watcher::follow(const FollowUp& follow_up) noexcept {
  // The search that is under way keeps what it may need.
  const auto spare = std::ranges::count(set_.watches, State::free, &Watch::state) -
                     std::ranges::count_if(set_.search.left, [](auto left) { return left > 0; });
  Watch* watch = spare > 0 ? free_watch() : nullptr;
  if (follow_up.instruction) {
    if (!watch || !watch->point.arm(follow_up.instruction, Watchpoint::execution))
      return waste_.count(object_events, Count::tick_unmodelled);
    watch->state = State::awaiting;
    watch->undecided = object_events;
    watch->pick.access.pc = follow_up.instruction;
  } else if (follow_up.probe && watch &&
             std::ranges::count(set_.watches, State::probing, &Watch::state) < most_probes &&
             watch->point.arm(follow_up.probe->byte, Watchpoint::any_access)) {
    watch->state = State::probing;
    watch->probe = *follow_up.probe;
    watch->weight = 1;
  }
}

// The result is followed once all the hits have been read.
FollowUp Watcher::arrive(Watch& watch) noexcept {
  if (registers_.pc != watch.pick.access.pc) {
    drop_side_watch(watch);
    return {};
  }
  watch.undecided = 0;
  watch.state = State::free;
  stack_ = {};  // Its room is about to be used again.
  return ObjectSampler(interrupt_, memory_).sample_next_instruction();
}

void Watcher::end_probe(Watch& watch) noexcept {
  const auto blob =
      hotspot::find_blob(interrupt_.memory, interrupt_.sampler.sources.vm, registers_.pc);
  interrupt_.sampler.objects->sampled.note_probe(watch.probe, watch.weight,
                                                 blob && blob->header == watch.probe.code);
  watch.state = State::free;
}

void Watcher::begin_object_pair(Watch& watch) noexcept {
  const arch::Access& access = watch.pick.access;
  const auto decoded = arch::last_access(interrupt_.memory, registers_);
  auto pointers = decoded ? decoded->pointers : std::array<Address, 3>{};
  if (!access.indexed) pointers[0] = access.address - access.displacement;
  const Address byte = access.bytes <= 8 ? access.address : watch.pick.window.begin;
  const Touched touched = find_touched(interrupt_, memory_, byte, pointers);
  watch.member = touched.member;
  watch.began = clock_;
  if (!(watch.undecided & bit(Event::false_sharing))) return;

  const AddressRange bytes = access.bytes <= cache_line_bytes
                                 ? AddressRange{access.address, access.address + access.bytes}
                                 : watch.pick.window;
  send_store(bytes, touched);
  interrupt_.sampler.objects->stores[&set_ - waste_.sets.data()] =
      bytes.begin.value / cache_line_bytes << time_bits | millis_of(interrupt_.time);
  settle(watch, Event::false_sharing, true);
}

void Watcher::send_store(AddressRange bytes, const Touched& touched) noexcept {
  const StoreMessage message{{interrupt_.time, interrupt_.slot.id, touched.member},
                             bytes,
                             touched.object ? touched.object->start : Address{},
                             set_.collection_stamp};
  if (!send(MessageKind::store, bytes_of(message)))
    ++interrupt_.sampler.counters.lost[raw(Event::false_sharing)];
}

void Watcher::note_reuse(Watch& watch, bool writes) noexcept {
  if (!(watch.undecided & bit(Event::reuse))) return;
  const ReuseMessage message{{interrupt_.time, interrupt_.slot.id, watch.member},
                             std::max(clock_ - watch.began, Nanos{}),
                             watch.weight,
                             key_of(watch),
                             watch.pick.access.writes,
                             writes};
  settle(watch, Event::reuse, send(MessageKind::reuse, bytes_of(message)));
}

// Where many lines are shared, two threads seldom sample a store to the same one.
void Watcher::watch_neighbours(int spared) noexcept {
  std::uint64_t line = 0;
  std::uint32_t fresh = 0;
  const auto& stores = interrupt_.sampler.objects->stores;
  for (std::size_t i = 0; i < stores.size(); ++i) {
    const std::uint64_t store = stores[i].load(std::memory_order_relaxed);
    const bool is_fresh = ((millis_of(interrupt_.time) - store) & time_mask) < freshness_millis;
    if (store != 0 && is_fresh && &waste_.sets[i] != &set_ && set_.random.below(++fresh) == 0)
      line = store >> time_bits;
  }
  constexpr std::uint32_t words = cache_line_bytes / 8;
  std::uint32_t word = set_.random.below(words);
  auto left = std::ranges::count(set_.watches, State::free, &Watch::state) - spared;
  for (; line != 0 && left > 0; --left, word = (word + 1) % words) {
    Watch* watch = free_watch();
    watch->pick.byte = Address{line * cache_line_bytes}.plus_words(word);
    if (!watch->point.arm(watch->pick.byte, Watchpoint::write, true)) return;
    watch->state = State::neighbouring;
  }
}

// One wide store may set off several watchpoints, and counts once.
void Watcher::note_neighbour(Watch& watch) noexcept {
  watch.state = State::free;
  if (!interrupt_.sampler.sources.vm.code.contains(registers_.pc)) return;
  const auto access = arch::last_access(interrupt_.memory, registers_);
  if (!access || !access->address || !access->writes) return;
  const Address begin{*access->address}, end = begin + access->bytes;
  if (end <= watch.pick.byte || begin >= watch.pick.byte + 8 ||
      std::exchange(noted_neighbour_, true))
    return;
  send_store({begin, end}, find_touched(interrupt_, memory_, begin, access->pointers));
}

}  // namespace jitsight::sampling
