// A thread's own spans, for the native methods of the Java API and of --trace.
#pragma once

#include <pthread.h>

#include "agent/events/spans/spans.h"
#include "agent/signal/handler.h"
#include "base/file.h"

namespace jitsight::agent {

// Null if the process has no address space left.
inline sampling::SpanTable* span_table() noexcept {
  using sampling::SpanTable;
  static SpanTable* const table = []() -> SpanTable* {
    try {
      return sampling::spans.table = (new Pages(sizeof(SpanTable)))->as<SpanTable>();
    } catch (const std::exception&) {
      return nullptr;
    }
  }();
  return table;
}

// `virtual_id` is 0 on a platform thread.
inline sampling::SpanOwner this_span_owner(std::int64_t virtual_id) noexcept {
  return virtual_id == 0 ? sampling::platform_thread({::pthread_self()})
                         : sampling::virtual_thread(virtual_id);
}

inline void send_span_end(const sampling::SpanMessage& ended) noexcept {
  const sampling::SamplerLease lease;
  if (lease.sampler)
    lease.sampler->sources.ring.write(sampling::MessageKind::span, {sampling::bytes_of(ended)});
}

}  // namespace jitsight::agent
