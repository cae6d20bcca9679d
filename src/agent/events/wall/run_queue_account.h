// Divides the wall ticks that find a thread awake between running and waiting for a CPU. A look at
// the thread cannot tell, since the one who looks has taken a CPU from somebody. So the ticks
// follow the kernel's two sums for the thread: its CPU time, and its time in the run queue.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/time.h"

namespace jitsight::sampling {

class RunQueueAccount {
 public:
  struct Reading {
    Nanos time{}, cpu_time{}, run_delay{};
  };

  // At a tick at which its CPU time is as it was. The kernel adds a wait only when it ends.
  void note_unmoved(Nanos time, std::uint32_t ticks_in_queue) {
    if (ticks_in_queue > 0) pending_ += time - last_.time;
    last_.time = time;
    queued_ticks_ += ticks_in_queue;
  }

  // At any other tick. Returns how long it had already been in the queue, unseen, at the last one.
  Nanos note_moved(Reading now) {
    const Reading last = std::exchange(last_, now);
    const Nanos pending = std::exchange(pending_, {});
    if (last.time == Nanos{}) return {};
    const Nanos ran = now.cpu_time - last.cpu_time, waited = now.run_delay - last.run_delay;
    ran_ += double(ran.count());
    waited_ += double(waited.count());
    return std::max(waited - pending - (now.time - last.time - ran), Nanos{});
  }

  const Reading& last() const { return last_; }

  // For ticks that were taken for sleep at first.
  void add_queued_ticks(std::uint32_t ticks) { queued_ticks_ += ticks; }

  // After `note_moved`, for ticks that found it awake. Returns how many of them it was queued.
  std::uint32_t divide(std::uint32_t ticks) {
    constexpr double remembered_ticks = 64;
    const double share = waited_ > 0 ? waited_ / (waited_ + ran_) : 0;
    const double due = share * (queued_ticks_ + running_ticks_ + ticks) - queued_ticks_;
    const auto queued = std::uint32_t(std::clamp(due + 0.5, 0.0, double(ticks)));
    queued_ticks_ += queued;
    running_ticks_ += ticks - queued;
    if (queued_ticks_ + running_ticks_ > remembered_ticks) {
      for (double* sum : {&ran_, &waited_, &running_ticks_, &queued_ticks_}) *sum /= 2;
    }
    return queued;
  }

 private:
  Reading last_;
  Nanos pending_{};
  double ran_ = 0, waited_ = 0, running_ticks_ = 0, queued_ticks_ = 0;
};

}  // namespace jitsight::sampling
