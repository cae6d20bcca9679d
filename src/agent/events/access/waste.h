// Starts a search for an access at each tick, and hands what it finds to the watchpoint engine.
#pragma once

#include "agent/events/access/object_sampler.h"
#include "arch/interruption.h"

namespace jitsight::sampling {

struct WasteTick {
  bool is_due = false;
  Address instruction;  // If a counter has chosen it.
};

// At a tick of the timer that measures what the watchpoints cost, before `look_at_accesses`.
void probe_watch_cost(const Interrupt& interrupt, arch::Interruption where,
                      std::uint32_t ticks) noexcept;

// For every signal, because a watchpoint's may have merged with any other.
void look_at_accesses(const Interrupt& interrupt, WasteTick tick, ObjectTick object_tick) noexcept;

}  // namespace jitsight::sampling
