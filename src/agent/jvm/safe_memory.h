#pragma once

#include "agent/signal/guarded_memory.h"
#include "agent/signal/signals.h"

namespace jitsight::agent {

// Calls `use` with a Memory that cannot crash the JVM. It may keep what it has read until then.
template <typename Use>
auto with_safe_memory(Use use) {
  if (sampling::fault_guard_is_first()) return use(sampling::GuardedMemory());
  sampling::KernelMemory::Lines lines;
  return use(sampling::KernelMemory(lines));
}

}  // namespace jitsight::agent
