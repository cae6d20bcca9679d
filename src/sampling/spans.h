// What the Java API shares with the handlers. It outlives recordings, as spans do.
#pragma once

#include "hotspot/mounted_thread.h"
#include "sampling/span_table.h"

namespace jitsight::sampling {

struct Spans {
  // The span that the calling thread's sample belongs to. 0 if there is none, or any doubt.
  SpanKey sample(const Memory& memory, const hotspot::Vm& vm, Address java_thread) const noexcept {
    SpanTable* spans = table;
    const auto id = spans && java_thread ? mounted.id(memory, vm, java_thread) : std::nullopt;
    if (!id) return {};
    return spans->sample(*id == 0 ? this_platform_thread() : virtual_thread(*id));
  }

  std::atomic<SpanTable*> table = nullptr;  // Null until the application opens a span.
  hotspot::MountedThread mounted;
};

inline constinit Spans spans;

}  // namespace jitsight::sampling
