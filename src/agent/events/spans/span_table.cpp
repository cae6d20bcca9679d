#include "agent/events/spans/span_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace jitsight::sampling {
namespace {

constexpr std::size_t track_count = SpanTable::buckets * SpanTable::ways;

constexpr SpanKey key_of(std::uint64_t opening, std::size_t track, std::size_t level) {
  return SpanKey((opening * track_count + track) * SpanTable::max_depth + level);
}
constexpr std::size_t track_in(SpanKey key) {
  return raw(key) / SpanTable::max_depth % track_count;
}
constexpr std::size_t level_in(SpanKey key) { return raw(key) % SpanTable::max_depth; }

// Fibonacci hashing, which spreads the consecutive ids of virtual threads evenly.
constexpr std::size_t first_track(SpanOwner owner) {
  constexpr int bits = std::countr_zero(SpanTable::buckets);
  return (raw(owner) * 0x9e37'79b9'7f4a'7c15 >> (64 - bits)) * SpanTable::ways;
}

}  // namespace

// The first ways and the outermost levels, which are all that most programs use, lie together.
std::size_t SpanTable::place_of(std::size_t track, std::size_t level) noexcept {
  return (level * ways + track % ways) * buckets + track / ways;
}

// The state is read first: a new owner signs its track before that has any depth.
std::optional<SpanTable::Seen> SpanTable::track_of(SpanOwner owner) const noexcept {
  for (std::size_t track = first_track(owner), end = track + ways; track < end; ++track) {
    const State state = tracks_[track].state;
    if (state.depth > 0 && tracks_[track].owner == owner) return Seen{track, state};
  }
  return std::nullopt;
}

std::optional<SpanTable::Seen> SpanTable::free_track(SpanOwner owner) const noexcept {
  for (std::size_t track = first_track(owner), end = track + ways; track < end; ++track) {
    const State state = tracks_[track].state;
    if (state.depth == 0 && !state.is_opening) return Seen{track, state};
  }
  return std::nullopt;
}

const OpenSpan* SpanTable::innermost(SpanOwner owner,
                                     std::optional<TracedId> method) const noexcept {
  const auto seen = track_of(owner);
  for (std::size_t level = seen ? seen->state.depth : 0; level-- > 0;) {
    const OpenSpan& span = spans_[place_of(seen->track, level)];
    if (!method || span.method == *method) return &span;
  }
  return nullptr;
}

SpanKey SpanTable::open(SpanOwner owner, std::string_view name, TracedId method,
                        Nanos start) noexcept {
  for (;;) {
    auto seen = track_of(owner);
    if (!seen) seen = free_track(owner);
    if (!seen || seen->state.depth == max_depth) {
      if (!seen || method <= api_span)
        (seen ? too_deep : too_many).fetch_add(1, std::memory_order_relaxed);
      return {};
    }
    State claimed = seen->state;
    claimed.is_opening = 1;
    ++claimed.openings;
    if (!tracks_[seen->track].state.compare_exchange_weak(seen->state, claimed)) continue;
    tracks_[seen->track].owner.store(owner, std::memory_order_relaxed);
    return push({seen->track, claimed}, name, method, start);
  }
}

// Tries again if another thread closes one of the track's spans meanwhile, or a sample marks them.
SpanKey SpanTable::push(Seen claimed, std::string_view name, TracedId method,
                        Nanos start) noexcept {
  auto& [track, state] = claimed;
  for (;;) {
    const std::size_t level = state.depth;
    const SpanKey key = key_of(state.openings, track, level);
    OpenSpan& span = spans_[place_of(track, level)];
    span.key = key;
    span.parent = level == 0 ? SpanKey{} : spans_[place_of(track, level - 1)].key;
    span.length = name.size();
    std::memcpy(span.bytes.data(), name.data(), name.size());
    span.method = method;
    span.start = start;
    State deeper = state;
    deeper.is_opening = 0;
    ++deeper.depth;
    if (tracks_[track].state.compare_exchange_weak(state, deeper)) return key;
  }
}

std::optional<std::pair<TracedId, Nanos>> SpanTable::close(SpanKey key, Ended ended) noexcept {
  const std::size_t track = track_in(key), level = level_in(key);
  State state = tracks_[track].state;
  while (level < state.depth && spans_[place_of(track, level)].key == key) {
    // Copied first, because the places are free from the moment that the state changes.
    const std::pair result(spans_[place_of(track, level)].method,
                           spans_[place_of(track, level)].start);
    std::array<SpanMessage, max_depth> sampled;
    std::size_t count = 0;
    for (std::size_t inner = state.sampled; inner-- > level;) {
      sampled[count++] = {spans_[place_of(track, inner)], now()};
    }
    State closed = state;
    closed.depth = level;
    closed.sampled = std::min<std::size_t>(state.sampled, level);
    if (!tracks_[track].state.compare_exchange_weak(state, closed)) continue;
    std::for_each_n(sampled.begin(), count, ended);
    return result;
  }
  return std::nullopt;
}

void SpanTable::close_all(SpanOwner owner, Ended ended) noexcept {
  const auto seen = track_of(owner);
  if (!seen) return;
  const SpanKey outermost = spans_[place_of(seen->track, 0)].key;
  // Another thread may have closed them meanwhile, and a third taken the track.
  if (track_of(owner)) close(outermost, ended);
}

SpanKey SpanTable::sample(SpanOwner owner) noexcept {
  while (auto seen = track_of(owner)) {
    const SpanKey key = spans_[place_of(seen->track, seen->state.depth - 1)].key;
    State marked = seen->state;
    marked.sampled = marked.depth;
    if (tracks_[seen->track].state.compare_exchange_weak(seen->state, marked)) return key;
  }
  return {};
}

std::optional<OpenSpan> SpanTable::find(SpanKey key) const noexcept {
  const std::size_t track = track_in(key), level = level_in(key);
  const OpenSpan& place = spans_[place_of(track, level)];
  const OpenSpan copy = place;
  // A place is written only while it is above the depth, and has another key from then on.
  std::atomic_thread_fence(std::memory_order_acquire);
  const bool is_open = copy.key == key && level < tracks_[track].state.load().depth;
  return is_open && place.key == key ? std::optional(copy) : std::nullopt;
}

void SpanTable::clear() noexcept {
  too_deep = too_many = 0;
  for (Track& track : tracks_) {
    for (State state = track.state; state.depth > 0;) {
      State empty = state;
      empty.depth = empty.sampled = 0;
      if (track.state.compare_exchange_weak(state, empty)) break;
    }
  }
}

}  // namespace jitsight::sampling
