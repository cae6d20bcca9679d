// The records of a recording, as plain data. docs/recording-format.md is the specification, and
// fields.h has the numbers. Enumerators are stored as their values, so they never change.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "protocol/events.h"
#include "recording/calls.h"
#include "recording/memory.h"

namespace jitsight::recording {

struct Count {
  std::string name;
  std::uint64_t value = 0;
  bool operator==(const Count&) const = default;
};

struct Process {
  std::int32_t pid = 0;
  std::string jvm_version, jvm_name;
  std::string main;  // The main class or jar, without the arguments, which may be secret.
  std::string agent_version;
  Nanos started_at{};         // Since 1970. All other times count from this moment.
  Nanos series_started_at{};  // Under rotation: `started_at` of the first file.
  std::string processor{};
  std::string main_class{};        // With slashes. Empty if it was not loaded yet.
  std::vector<Count> flags{};      // The JVM's options that limit its compilers.
  std::string compile_commands{};  // -XX:CompileCommand, one to a line.
};

// Totals so far: the last status of an event wins.
struct EventStatus {
  std::string name, sampler;
  Nanos interval{};
  std::uint64_t lost = 0;
  std::string weighting{};  // Waste events only: "time" or "accesses".
  std::vector<Count> counts{};
  WeightUnit unit = WeightUnit::samples;
  std::uint64_t period = 0;  // In place of an interval: the bytes, nanoseconds or counts.
  SampleKind kind = SampleKind::unspecified;

  bool operator==(const EventStatus&) const = default;
};

// A thread under one name. A renamed thread gets a new id.
struct Thread {
  ThreadId id{};
  std::int32_t tid = 0;
  std::string name;
  bool java = false;      // The application can see it.
  bool named = true;      // False if it only inherited the name of the process.
  bool is_group = false;  // It stands for all the unmounted virtual threads with such a name.
};

struct Line {
  std::uint16_t bci, line;
};

// Names are as the JVM spells them: modified UTF-8, with slashes and descriptors.
struct Method {
  MethodId id{};
  std::string holder, name, descriptor, source_file;
  std::vector<Line> lines;
  std::string bytecodes{};  // As HotSpot has rewritten them. Empty if they were not recorded.
};

// Where the first sampled class of a package was loaded from.
struct Package {
  static std::string_view name_in(std::string_view class_name) {
    const std::size_t slash = class_name.rfind('/');
    return class_name.substr(0, slash == std::string_view::npos ? 0 : slash);
  }

  std::string name;    // With slashes. Empty for the unnamed package.
  std::string origin;  // The protocol and the path of its code source: "file:/app/shop.jar".
};

// What the JVM has noted about compiling a method. The last record of a method wins.
struct MethodState {
  MethodId method{};
  bool refused_by_c1 = false, refused_by_c2 = false, refused_for_osr = false;
  std::string trap_reason{};  // The commonest, such as "unstable_if".
  std::uint32_t traps = 0;    // For that reason, since the JVM started. It stops at 255.
  bool operator==(const MethodState&) const = default;
};

enum class LibraryKind : std::uint8_t { native = 0, vm = 1, kernel = 2 };

struct Library {
  LibraryId id{};
  LibraryKind kind{};
  std::string path, build_id;
};

// May come later in the file than the places that it covers.
struct Symbol {
  LibraryId library{};
  std::uint64_t offset = 0, size = 0;
  std::string name;
};

enum class PlaceKind : std::uint8_t {
  unknown = 0,
  interpreted = 1,
  c1 = 2,
  c2 = 3,
  native_wrapper = 4,
  stub = 5,
  library = 6,
  broken = 7,
  partial = 8,
  truncated = 9,
  allocated_type = 10,
  lock_type = 11,
  allocator_call = 12,
};

constexpr std::int32_t entry_bci = -1, unknown_bci = -2;

// HotSpot inlines at most about a hundred levels deep.
constexpr std::size_t max_scopes = 512;

struct Scope {
  MethodId method;
  std::int32_t bci;
};

// One physical frame: which code, and where in it.
struct Place {
  PlaceId id{};
  PlaceKind kind{};
  std::vector<Scope> scopes{};  // Java code. The physical method first, then what it inlined.
  std::string name{};           // A stub's name, why a walk broke, or a type's descriptor.
  LibraryId library{};
  std::uint64_t offset = 0;  // In the library, or in the compiled code.
  std::uint32_t compile_id = 0;
  bool at_call = false;    // The debug record is that of a call or safepoint at this very pc.
  bool coarse = false;     // The code has debug info at safepoints only.
  std::string receiver{};  // In a vtable or itable stub: the class of the call's receiver.
};

// A stack is its leaf's place, called from a shorter stack. Ids count up from 1.
struct Stack {
  StackId id, parent;
  PlaceId place;
};

enum class JvmState : std::uint8_t { none = 0, java = 1, native = 2, vm = 3, blocked = 4 };

struct ThreadState {
  JvmState jvm = JvmState::none;
  bool waiting : 1 = false;       // Asleep in a system call.
  bool in_kernel : 1 = false;     // Running in the kernel, even if the stack has no kernel frames.
  bool on_monitor : 1 = false;    // Trying to enter a monitor that another thread holds.
  bool still_asleep : 1 = false;  // It has not run since its last wall sample.
  bool in_run_queue : 1 = false;  // Runnable, and waiting for a CPU.
  bool holds_lock : 1 = false;    // See `Hold::is_unconfirmed`.
  bool unmounted : 1 = false;  // Of virtual threads. Its weight is for many of them, at one tick.
};

enum class SpanId : std::uint32_t {};

// A stretch of one thread's work: a traced call, or one that the application has named. The last
// record of an id wins.
struct Span {
  SpanId id{}, parent{};
  std::string name{};
  Nanos start{};  // Negative if it was opened before this file began.
  Nanos length{};
  bool is_open = false;     // Then `length` is only the least.
  Nanos clock{};            // The start on the monotonic clock, which is the same in every file.
  TracedId method{};        // Of a call that is not inside another of the same method.
  bool is_context = false;  // OpenTelemetry's current span, named "TRACE-ID/SPAN-ID".
};

struct Sample {
  Nanos time{};
  ThreadId thread{};
  StackId stack{};
  std::uint64_t weight = 1;  // In the event's unit. Of many ticks, `time` is that of the last.
  ThreadState state;
  // The objects or waits that a weight in bytes or time stands for. For a tick in a system call,
  // its third argument if that is small: the size of a read or a write.
  std::uint32_t count = 0;
  SpanId span{};  // The innermost.
};

// At a wall tick, or during a long wait of `lock`, one thread waited for a lock that another held.
struct Hold {
  Nanos time{};
  ThreadId waiter{}, holder{};  // `holder` is 0 if it could not be told.
  std::uint32_t weight = 1;     // In ticks.
  bool is_unconfirmed =
      false;  // The holder was running, so its sample counts only if `holds_lock`.
};

// How the watch on one sampled access was decided.
struct Verdict {
  Nanos time{};
  ThreadId thread{};
  StackId first{}, second{};  // The two accesses in order. `second` is 0 unless wasted.
  std::uint32_t weight = 1;   // How many sampled accesses the watch stands for.
  bool wasted = false;
};

struct Pause {
  Nanos start{}, length{};
};

// From when the JVM asked its threads to stop until it let them go on.
struct Safepoint {
  Nanos start{}, length{};
  Nanos to_reach{};          // Until the last thread had stopped.
  std::string operation{};   // Empty if it is not known.
  std::uint32_t missed = 0;  // Those since the last one that have no record.
  bool is_rough = false;     // The next one began before its times could be read.
};

// Totals so far. Every chunk has one.
struct Progress {
  Nanos time{}, process_cpu{}, agent_cpu{}, handler_time{};
  std::uint64_t signals = 0;
  bool finished = false;
  std::uint64_t timer_signals = 0;      // Of `signals`. They cost less than a perf event's.
  std::uint64_t silent_ticks = 0;       // Of the events for kernel frames, which send no signal.
  Nanos watchpoint_time{};              // What the access events cost outside the handlers.
  std::uint64_t cpu_periods = 0;        // Of the cgroup's CPU limit. Under `wall` only.
  std::uint64_t throttled_periods = 0;  // Of those.
  std::uint64_t discarded_codes = 0;    // Sampled, and gone before they could be copied.
  std::uint64_t code_cache_peak = 0,
                code_cache_limit = 0;  // Bytes for compiled methods. No totals.
};

struct Notice {
  std::string code, message;
};

}  // namespace jitsight::recording
