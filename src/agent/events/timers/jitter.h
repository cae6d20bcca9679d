// Keeps a clock from falling in step with the program, or with another clock whose signals would
// swallow its own. Its ticks wander around an even grid, so their number stays exact.
#pragma once

#include <optional>
#include <utility>

#include "agent/signal/random.h"
#include "base/time.h"

namespace jitsight::sampling {

class Jitter {
 public:
  // At each tick. Now and then it gives a new period, since setting one takes a system call.
  std::optional<std::uint64_t> next_period(std::uint64_t period, Nanos time) noexcept {
    constexpr std::int64_t ticks_for_each = 8;
    if (ticks_++ % ticks_for_each != 0) return std::nullopt;
    Random random{std::uint64_t(time.count())};
    const auto offset = std::int64_t(period) * (std::int64_t(random.below(1024)) - 512) / 1024;
    return period + (offset - std::exchange(offset_, offset)) / ticks_for_each;
  }

 private:
  std::uint32_t ticks_ = 0;
  std::int64_t offset_ = 0;
};

}  // namespace jitsight::sampling
