// The monitor or java.util.concurrent lock that a thread waits for. Safe in a signal handler.
#pragma once

#include "agent/signal/handler.h"

namespace jitsight::sampling {

class AwaitedLock {
 public:
  // Empty if the JavaThread waits for none, or if that cannot be read just now.
  static std::optional<AwaitedLock> of(const Sampler& sampler, const Memory& memory,
                                       Address thread) noexcept;

  bool is_held_by(const Sampler& sampler, const Memory& memory, Address thread) const noexcept;

  // Null if it has no holder, or one that is not known.
  ThreadSlot* find_holder(const Sampler& sampler, const Memory& memory) const noexcept;

  Address identity;                        // The ObjectMonitor, or the object parked on.
  const std::string_view* type = nullptr;  // Null for a monitor.
  hotspot::Monitors::Owner owner;
};

}  // namespace jitsight::sampling
