// How many calls of one method there were, and how long they took.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "recording/calls.h"

namespace jitsight::agent {

class alignas(64) CallTimes {
 public:
  // For any thread. A method that is called too often to time every call is counted elsewhere.
  void count_timed(bool is_counted_elsewhere) noexcept {
    (is_counted_elsewhere ? picked_ : direct_).fetch_add(1, std::memory_order_relaxed);
  }
  void add_counted(std::uint64_t calls) noexcept { counted_ += calls; }
  std::uint64_t started() const noexcept { return direct_ + counted_; }

  void add_ended(Nanos length, std::uint32_t weight) noexcept {
    ended_[recording::buckets::of(length)].fetch_add(weight, std::memory_order_relaxed);
    for (Nanos longest = longest_;
         length > longest && !longest_.compare_exchange_weak(longest, length);) {
    }
  }

  // For one thread at a time. What has come since it was last called, if anything.
  std::optional<recording::Calls> take(TracedId method, Nanos time) {
    const std::uint64_t direct = direct_, started = direct + counted_, timed = direct + picked_;
    if (started == taken_started_ && longest_.load() == Nanos{}) return std::nullopt;
    recording::Calls calls{method, time, started - std::exchange(taken_started_, started),
                           timed - std::exchange(taken_timed_, timed), longest_.exchange({})};
    for (std::size_t i = 0; i < ended_.size(); ++i) {
      if (ended_[i].load(std::memory_order_relaxed) != 0)
        calls.ended.push_back({std::uint16_t(i), ended_[i].exchange(0)});
    }
    return calls;
  }

 private:
  std::atomic<std::uint64_t> direct_ = 0, picked_ = 0, counted_ = 0;
  std::atomic<Nanos> longest_{};
  std::array<std::atomic<std::uint32_t>, recording::buckets::count> ended_{};
  std::uint64_t taken_started_ = 0, taken_timed_ = 0;
};

}  // namespace jitsight::agent
