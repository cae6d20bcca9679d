// The spans that are open on each thread. A span leaves no trace unless a sample falls in it, so
// opening and closing touch nothing that other threads use. Safe in a signal handler.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string_view>

#include "base/address.h"
#include "base/ids.h"
#include "base/time.h"

namespace jitsight::sampling {

// Names one opening of a span for the life of the process. 0 is none.
enum class SpanKey : std::uint64_t {};

// A platform thread or a virtual one.
enum class SpanOwner : std::uint64_t {};

constexpr SpanOwner platform_thread(Address pthread) { return SpanOwner(pthread.value); }

// Odd, which a pthread id never is.
constexpr SpanOwner virtual_thread(std::int64_t id) { return SpanOwner(2 * std::uint64_t(id) + 1); }

// What a span is of. The methods under --trace come after these.
constexpr TracedId no_method{0}, api_span{1}, trace_context{2}, first_traced{3};

struct OpenSpan {
  static constexpr std::size_t max_name_bytes = 128;

  std::string_view name() const { return {bytes.data(), length}; }

  SpanKey key, parent;
  Nanos start;
  TracedId method;
  std::uint8_t length;
  std::array<char, max_name_bytes> bytes;
};

// A span that has samples, and has ended.
struct SpanMessage {
  OpenSpan span;
  Nanos end;
};

// All zeros is an empty table, and only the pages in use are touched.
class SpanTable {
 public:
  static constexpr std::size_t max_depth = 16, buckets = 2048, ways = 16;

  // For the owner alone. 0 if there is no room. `name` has at most `max_name_bytes`.
  SpanKey open(SpanOwner owner, std::string_view name, TracedId method = no_method,
               Nanos start = now()) noexcept;

  // For the owner alone. The innermost of its open spans that is of `method`, or of any. Null if
  // there is none.
  const OpenSpan* innermost(SpanOwner owner, std::optional<TracedId> method = {}) const noexcept;

  // For any thread, and any number of times. Also closes the spans inside it, and gives those that
  // have samples to `ended`. If this call ends the span, it returns its method and its start.
  using Ended = void (*)(const SpanMessage&);
  std::optional<std::pair<TracedId, Nanos>> close(SpanKey key, Ended ended) noexcept;
  void close_all(SpanOwner owner, Ended ended) noexcept;

  // The innermost span of any thread. That and those around it now count as
  // sampled.
  SpanKey sample(SpanOwner owner) noexcept;

  // Empty if it is closed.
  std::optional<OpenSpan> find(SpanKey key) const noexcept;

  void clear() noexcept;

  // The spans that `open` has turned away. Traced calls may nest to any depth, and are not counted.
  std::atomic<std::uint64_t> too_deep, too_many;

 private:
  // One word, so that whoever changes it knows that the spans stood still.
  struct State {
    std::uint64_t openings : 45, depth : 5, sampled : 5;
    std::uint64_t is_opening : 9;  // The owner is writing the span above `depth`.
  };

  // One thread's spans. With none, it is free for any thread.
  struct Track {
    std::atomic<State> state;
    std::atomic<SpanOwner> owner;
  };

  struct Seen {
    std::size_t track;
    State state;
  };

  std::optional<Seen> track_of(SpanOwner owner) const noexcept;
  std::optional<Seen> free_track(SpanOwner owner) const noexcept;
  SpanKey push(Seen claimed, std::string_view name, TracedId method, Nanos start) noexcept;
  static std::size_t place_of(std::size_t track, std::size_t level) noexcept;

  alignas(64) std::array<Track, buckets * ways> tracks_;
  std::array<OpenSpan, buckets * ways * max_depth> spans_;
};

}  // namespace jitsight::sampling
