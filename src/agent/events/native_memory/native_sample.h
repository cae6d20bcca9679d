// What a hook sends to the drain thread. Both leave errno as it is.
#pragma once

#include "agent/events/native_memory/hooks.h"

namespace jitsight::sampling {

// With the calling thread's stack, from the hook's caller on.
void send_native_sample(std::uint8_t function, Address block, std::uint64_t size,
                        std::uint64_t weight) noexcept;

void send_unmapping(const UnmapMessage& message) noexcept;

}  // namespace jitsight::sampling
