// Starts a search for an access at each tick, and hands what it finds to the watchpoint engine.
#pragma once

#include "sampling/object_sampler.h"
#include "x86/interruption.h"

namespace jitsight::sampling {

struct WasteTick {
  bool is_due = false;
  Address instruction;  // If a counter has chosen it.
};

// At a tick of the timer that measures what the watchpoints cost, before `look_at_accesses`.
void probe_watch_cost(const Visit& visit, x86::Interruption where, std::uint32_t ticks) noexcept;

// For every signal, because a watchpoint's may have merged with any other.
void look_at_accesses(const Visit& visit, WasteTick tick, ObjectTick object_tick) noexcept;

}  // namespace jitsight::sampling
