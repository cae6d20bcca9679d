// What a hook sends to the drain thread. Both leave errno as it is.
#pragma once

#include "agent/events/native_memory/hooks.h"

namespace jitsight::sampling {

// With the calling thread's stack, from the hook's caller on. That is at `site`, and `source` is
// as for ByteSampler.
void send_native_sample(std::uint8_t function, Address block, std::uint64_t size,
                        std::uint64_t weight, Address site, std::uint64_t source) noexcept;

void send_unmapping(const UnmapMessage& message) noexcept;

}  // namespace jitsight::sampling
