// Walks one stack, through native, VM, stub, interpreted and compiled frames.
#pragma once

#include <span>

#include "agent/signal/catalog.h"
#include "arch/roles.h"
#include "hotspot/frames/saved_frames.h"

namespace jitsight::sampling {

struct WalkStart {
  const arch::Registers& registers;
  Address java_thread;  // 0 for any other thread.
  Arrival arrival = Arrival::interrupted;
};

// Fills `frames` from the leaf, and returns those that it filled. The last place is kept for a
// mark, so the limit on depth, which counts inlined frames too, is one less than the size.
std::span<FrameWord> walk(const Memory& memory, Catalog& catalog, const WalkStart& start,
                          std::span<FrameWord> frames) noexcept;

// The same for a Continuation that is not mounted. The caller has read its newest chunk while that
// was so, and checks that it still is afterwards.
std::span<FrameWord> walk_unmounted(const Memory& memory, Catalog& catalog, Address continuation,
                                    const hotspot::StackChunk& tail,
                                    std::span<FrameWord> frames) noexcept;

}  // namespace jitsight::sampling
