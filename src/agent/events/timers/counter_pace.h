#pragma once

#include <cstdint>

#include "base/time.h"

namespace jitsight::sampling {

// Keeps a perf event from signalling one thread so often that it cannot get on. While samples come
// too fast the period is stretched, and each then stands for as many more, so shares stay right.
struct CounterPace {
  static constexpr std::uint32_t burst = 32, longest_stride = 1 << 20;
  static constexpr Nanos too_fast = std::chrono::milliseconds(10), slow = 8 * too_fast;

  // True if the stride has changed.
  bool note(std::uint32_t new_samples, Nanos time) noexcept {
    const std::uint32_t before = stride;
    const Nanos taken = time - since;
    if ((samples += new_samples) < burst && taken < slow) return false;
    if (taken < too_fast && stride < longest_stride) stride *= 2;
    // Once for each doubling of the time, so that a thread that has gone quiet is soon heard again.
    for (Nanos limit = slow; taken >= limit && stride > 1; limit *= 2) stride /= 2;
    since = time;
    samples = 0;
    return stride != before;
  }

  Nanos since{};
  std::uint32_t samples = 0, stride = 1;
};

}  // namespace jitsight::sampling
