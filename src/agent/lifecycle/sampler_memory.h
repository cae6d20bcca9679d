#pragma once

#include "agent/core/own_memory.h"
#include "agent/events/native_memory/hooks.h"
#include "agent/events/spans/spans.h"
#include "agent/jvm/jvm.h"
#include "agent/signal/handler.h"
#include "base/file.h"
#include "linux_perf/perf_probe.h"
#include "protocol/settings.h"

namespace jitsight::agent {

// Owns all that the handlers of one recording use. Most of it is address space that is never
// touched.
class SamplerMemory {
 public:
  SamplerMemory(const Jvm& jvm, const Settings& settings, int signal)
      : ring_({ring_pages_.as<std::uint64_t>(), ring_words}),
        sampler_{
            .sources = {jvm.vm(), native::LinkerList::of_this_process(), ring_,
                        *tables_.as<sampling::CatalogTables>(), jvm.all_code_has_full_records()},
            .depth = settings.depth,
            .shortest_interval = settings.shortest_interval(),
            .signal = signal,
            .generation = ++last_generation_,
            .timers_see_kernel = cpu_timers_wait_for_user_mode(),
            .slots = {slots_.as<sampling::ThreadSlot>(), sampling::max_threads},
            .slot_of_descriptor = {descriptors_.as<std::atomic<sampling::SlotIndex>>(),
                                   Sampler::max_descriptor},
            .scratches = {scratches_.as<sampling::Scratch>(), Sampler::scratch_count}} {}

  sampling::Sampler& sampler() { return sampler_; }

  std::size_t resident_bytes() const {
    const sampling::SpanTable* spans = sampling::spans.table;
    return sizeof(sampling::CatalogTables) +
           (spans ? touched_bytes(std::as_bytes(std::span(spans, 1))) : 0) +
           (sampling::native_hooks.is_on
                ? touched_bytes(std::as_bytes(std::span(&sampling::native_hooks, 1)))
                : 0) +
           touched_bytes({ring_pages_.as<std::byte>(), 8 * ring_words}) +
           sampler_.slots_used * sizeof(sampling::ThreadSlot) +
           touched_bytes(std::as_bytes(sampler_.slot_of_descriptor)) +
           touched_bytes(std::as_bytes(sampler_.scratches));
  }

 private:
  using Sampler = sampling::Sampler;
  static constexpr std::size_t ring_words = 1 << 19;
  static inline std::uint8_t last_generation_ = 0;

  // The tables are touched all over, and a page fault in a handler costs more than a whole walk.
  Pages tables_{sizeof(sampling::CatalogTables), Pages::Commit::now};
  Pages ring_pages_{8 * ring_words};
  Pages slots_{sizeof(sampling::ThreadSlot) * sampling::max_threads};
  Pages descriptors_{sizeof(sampling::SlotIndex) * Sampler::max_descriptor};
  Pages scratches_{sizeof(sampling::Scratch) * Sampler::scratch_count};
  sampling::Ring ring_;
  Sampler sampler_;
};

}  // namespace jitsight::agent
