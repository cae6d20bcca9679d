// What the slow calls of each traced method did that the typical ones did not.
#pragma once

#include "analysis/findings/waits.h"
#include "analysis/traces/latencies.h"

namespace jitsight::analysis {

// One reason on one line. Running is by method. Reasons that no line causes are one for all lines.
struct Cause {
  std::optional<Reason> reason;
  BlamedStack where;  // The heaviest stack of the line with the most excess.
  double seconds;     // By which a slow call exceeds a typical one there.
  double share = 0;   // Of all the excess.
  std::uint64_t samples = 0;
  std::optional<Holder> holder{};
  std::uint64_t held = 0;  // The ticks that the holder's weight is a part of.
};

// Consecutive wall ticks of one call that are alike.
struct Stretch {
  Nanos end, length;  // The end counts from the start of the call.
  std::optional<Reason> reason;
  BlamedStack where;
};

struct SlowCall {
  profile::SpanId span;
  ThreadId thread;
  std::vector<Stretch> stretches{};
};

struct Trace {
  std::uint32_t method;  // An index in Profile::traced.
  Latencies latencies;
  Nanos median{}, p99{}, slow_from{};
  Latencies::Tail slow{};
  std::uint64_t slow_samples = 0;
  std::vector<Cause> causes{};      // By share.
  std::vector<SlowCall> slowest{};  // Of those that have a sample.
  bool is_delegate = false;         // It is mostly called by a traced method of the same name.

  double excess_seconds() const { return slow.calls * (slow.mean_seconds - to_seconds(median)); }
};

// Fewer samples in the slow calls give no causes.
constexpr std::uint64_t least_slow_samples = 5;

// Of the methods that were called, by the time that their slow calls have in excess. Those are the
// calls over `slow_over`, or else from the 99th percentile up.
std::vector<Trace> find_traces(const profile::Profile& profile, std::optional<Nanos> slow_over);

}  // namespace jitsight::analysis
