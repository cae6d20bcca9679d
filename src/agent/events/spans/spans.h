// What the Java API and --trace share with the handlers. It outlives recordings, as spans do.
#pragma once

#include "agent/events/spans/span_table.h"
#include "hotspot/frames/mounted_thread.h"
#include "hotspot/frames/thread.h"

namespace jitsight::sampling {

struct Spans {
  // The span that a thread's sample belongs to. 0 if there is none, or any doubt.
  SpanKey sample(const Memory& memory, const hotspot::Vm& vm, Address java_thread) const noexcept {
    SpanTable* spans = table;
    const auto id = spans && java_thread ? mounted.id(memory, vm, java_thread) : std::nullopt;
    if (!id) return {};
    if (*id != 0) return spans->sample(virtual_thread(*id));
    const auto pthread = hotspot::thread_pthread(memory, vm, java_thread);
    return pthread ? spans->sample(platform_thread(*pthread)) : SpanKey{};
  }

  std::atomic<SpanTable*> table = nullptr;  // Null until the first span is opened.
  hotspot::MountedThread mounted;
};

inline constinit Spans spans;

}  // namespace jitsight::sampling
