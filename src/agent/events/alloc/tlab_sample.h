// Allocations on JDK 8, which has no sampler for them. It calls one of two functions whenever an
// object does not fit the thread's allocation buffer (TLAB), and hardware breakpoints signal there.
#pragma once

#include <cstdint>

#include "base/address.h"

namespace jitsight::sampling {

struct Interrupt;

struct TlabHooks {
  Address in_new_tlab, outside_tlab;
  std::uint64_t period;  // Fewer bytes than this are sampled by chance.
};

void sample_tlab_hook(const Interrupt& interrupt, const TlabHooks& hooks) noexcept;

}  // namespace jitsight::sampling
