// A sample of a clock or a counter, taken by the thread's own handler or by another thread while
// this one stands still. Safe in a signal handler.
#pragma once

#include "agent/signal/handler.h"

namespace jitsight::sampling {

// With what the JVM says of the thread now.
SampleMessage describe_thread(const Sampler& sampler, const ThreadSlot& slot, const Memory& memory,
                              Event event, std::uint32_t weight, Nanos time) noexcept;

// A sample that has no frames, or finds no room, is counted as lost.
bool send_sample(Sampler& sampler, ThreadSlot& slot, const SampleMessage& sample,
                 std::span<const FrameWord> frames, Bytes kernel_frames = {}) noexcept;

// For time that a thread is known to have run, with nothing to say where.
void send_unknown_stack(Sampler& sampler, ThreadSlot& slot, SampleMessage sample) noexcept;

}  // namespace jitsight::sampling
