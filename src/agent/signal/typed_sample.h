// Samples of an allocation or a lock: a stack of Java frames, and a type. Safe in a signal handler.
#pragma once

#include "agent/signal/handler.h"

namespace jitsight::sampling {

// The thread that calls, which has left Java code for the JVM or a native method.
struct Caller {
  Sampler& sampler;
  ThreadSlot& slot;
  Scratch& scratch;
  const Memory& memory;
};

// Fills in the thread and the number of frames. A sample that cannot be sent is counted as lost.
bool send_typed_sample(const Caller& caller, TypedSampleMessage head,
                       std::string_view type) noexcept;

// Always false.
inline bool count_lost_sample(Sampler& sampler, Event event) noexcept {
  ++sampler.counters.lost[raw(event)];
  return false;
}

}  // namespace jitsight::sampling
