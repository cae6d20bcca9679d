// Keeps the timing of calls within about 0.5% of the JVM's CPU time. The methods that are called
// most are only counted, and have a part of their calls timed.
#pragma once

#include <map>
#include <optional>

#include "agent/events/trace/hooks.h"
#include "base/time.h"

namespace jitsight::agent {

class CallBudget {
 public:
  // The hooks are off. Those of earlier recordings start afresh.
  CallBudget(JNIEnv& jni, const Hooks& hooks);

  // Several times a second, and once the hooks are off again.
  void update(JNIEnv& jni);

 private:
  struct Pace {
    std::uint64_t started = 0, counted = 0;  // At the last update.
    double rate = 0;                         // Calls in a second.
    std::optional<int> rarity{};             // Empty until it is counted in Java.
  };

  const Hooks& hooks_;
  std::map<TracedId, Pace> paces_;
  Nanos updated_at_ = now(), process_cpu_ = read_clock(CLOCK_PROCESS_CPUTIME_ID);
};

}  // namespace jitsight::agent
