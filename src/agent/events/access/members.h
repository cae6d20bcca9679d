// Gives ids to the classes and fields that accesses touch. As with methods, the names are copied on
// first sight, while the object keeps its class alive.
#pragma once

#include "agent/events/access/object_tables.h"
#include "agent/signal/interrupt.h"

namespace jitsight::sampling {

struct Touched {
  std::optional<hotspot::Object> object;
  MemberId member{};
};

// `pointers` are the likeliest references to the object. The thread must be in Java code.
Touched find_touched(const Interrupt& interrupt, const Memory& memory, Address byte,
                     const std::array<Address, 3>& pointers) noexcept;

}  // namespace jitsight::sampling
