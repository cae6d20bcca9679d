// What handlers tell the drain thread. Both are always of one build, so this may change freely.
#pragma once

#include <cstdint>

#include "agent/events/spans/span_table.h"
#include "base/ids.h"
#include "base/time.h"
#include "hotspot/frames/thread.h"
#include "protocol/settings.h"

namespace jitsight::sampling {

enum class MessageKind : std::uint8_t {
  padding = 1,
  image,
  method,
  site,
  sample,
  repeat,
  first_access,
  verdict,
  member,
  object,
  reuse,
  store,
  typed_sample,
  hold,
  span,
  pause,
  safepoint,
  native_sample,
  unmap,
  thread_name
};

enum class Break : std::uint8_t {
  unknown_code,
  native_frame,
  compiled_frame,
  interpreted_frame,
  stub_frame,
  entry_frame,
  return_address,
  deoptimization,
  unreadable_method,
};

constexpr std::int32_t entry_bci = -1, unknown_bci = -2;

// One physical frame of a sampled stack, in a word.
class FrameWord {
 public:
  enum class Kind : std::uint8_t {
    site,
    interpreted,
    interpreted_native,
    codelet,
    library,
    unknown,
    broken,
    partial,
    truncated,
    kernel = 15,  // So that a kernel address is its own word.
  };

  FrameWord() = default;
  constexpr explicit FrameWord(Kind kind, std::uint32_t id = 0, std::uint32_t detail = 0)
      : bits_(std::uint64_t{raw(kind)} << 60 | std::uint64_t{detail} << 32 | id) {}

  static constexpr FrameWord interpreted(MethodId method, std::int32_t bci) {
    return FrameWord(Kind::interpreted, raw(method), bci - unknown_bci);
  }
  static constexpr FrameWord library(std::uint32_t image, std::uint32_t offset) {
    return FrameWord(Kind::library, offset, image);
  }

  Kind kind() const { return Kind(bits_ >> 60); }
  std::uint64_t bits() const { return bits_; }
  std::uint32_t id() const { return std::uint32_t(bits_); }
  std::int32_t bci() const { return std::int32_t(detail()) + unknown_bci; }
  std::uint32_t image() const { return detail(); }
  std::uint32_t offset() const { return id(); }

  bool operator==(const FrameWord&) const = default;

 private:
  std::uint32_t detail() const { return bits_ >> 32 & 0xfff'ffff; }

  std::uint64_t bits_;
};

// Followed by the image's path, and then its ELF notes.
struct ImageMessage {
  Address base;
  std::uint32_t index, path_length;
};

// Followed by `line_count` hotspot::Lines, and the four texts.
struct MethodMessage {
  Address method;
  MethodId id;
  std::uint32_t line_count;
  std::uint16_t text_lengths[4];  // Class, name, descriptor, source file.
};

struct SiteScope {
  MethodId method;
  std::int32_t bci;
};

enum class SiteKind : std::uint8_t { c1, c2, native_wrapper, stub };

// A place in generated code. Followed by its SiteScopes, outermost first, or by its blob's name.
// A receiver's class may follow that, after a zero byte.
struct SiteMessage {
  Address pc;
  PlaceId id;
  std::uint32_t offset, compile_id;
  SiteKind kind;
  bool at_call, coarse;
  bool is_innermost;  // No Java code was running above it.
};

// Followed by FrameWords, leaf first. As a `repeat` it has none: the thread's last repeatable
// sample holds.
struct SampleMessage {
  Nanos time{};
  ThreadId thread{};
  std::uint32_t weight = 0;
  std::uint16_t slot = 0;
  Event event{};
  hotspot::ThreadState state{};
  bool waiting = false, in_kernel = false, on_monitor = false, is_repeatable = false;
  bool in_run_queue = false, holds_lock = false, is_unmounted = false;
  std::uint16_t call_bytes = 0;  // See `recording::Sample::count`.
  SpanKey span{};
};

// An allocation, or a wait for a lock. Followed by FrameWords, and then by a type's descriptor.
struct TypedSampleMessage {
  Nanos time{};
  std::uint64_t weight = 0;
  std::uint64_t size = 0;     // Of the object.
  void* reference = nullptr;  // A weak one, if the object is tracked. The receiver takes it over.
  std::uint32_t count = 0, serial = 0;
  Event event{};
  bool is_unmounted = false;
  ThreadId thread{};
  std::uint32_t frame_count = 0;
  SpanKey span{};
};

struct HoldMessage {
  Nanos time;
  ThreadId waiter, holder;
  std::uint32_t weight;
  Event event;
  bool is_unconfirmed;
};

// Followed by the name that the thread has from this id on.
struct ThreadNameMessage {
  int tid;
  ThreadId id;
  bool is_java;
};

// Followed by FrameWords. It holds for the verdicts on that watch until the next one.
struct alignas(8) FirstAccessMessage {
  std::uint16_t watch;
};

// If `wasted`, followed by the FrameWords of the second access.
struct VerdictMessage {
  Nanos time;
  ThreadId thread;
  std::uint32_t weight;
  std::uint16_t watch;
  Event event;
  bool wasted;
};

struct SafepointMessage {
  Nanos start, reached, end;
  Address operation;  // Its name, or before JDK 17 its vtable. 0 if it was not seen.
  std::uint32_t missed;
  bool is_rough;
};

struct PauseMessage {
  Nanos start, end;
};

}  // namespace jitsight::sampling
