// A thread of the agent's own that ticks once in each interval.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "agent/core/own_thread.h"
#include "agent/jvm/own_sample.h"

namespace jitsight::agent {

// Each tick comes at a random point of its interval, so that no period of the program's own meets
// it in the same place each time.
class Metronome {
 public:
  // The count is more than 1 if the thread is late.
  using Tick = std::function<void(std::uint32_t count)>;

  Metronome(const char* name, Nanos interval, std::atomic<std::int64_t>& cpu_nanos, Tick tick,
            std::function<void(std::string_view problem)> fail)
      : thread_(start_own_thread(name, [=, this, &cpu_nanos] {
          try {
            CpuMeter meter(cpu_nanos);
            run(interval, tick, meter);
          } catch (const std::exception& error) {
            fail(error.what());
          }
        })) {}

  ~Metronome() {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    stopping_.notify_all();
    thread_.join();
  }

 private:
  void run(Nanos interval, const Tick& tick, CpuMeter& meter) {
    for (Nanos begin = now();; meter.update()) {
      const Nanos due = begin + Nanos(std::int64_t(random_share() * double(interval.count())));
      {
        std::unique_lock lock(mutex_);
        if (stopping_.wait_for(lock, due - now(), [&] { return is_stopping_; })) return;
      }
      const std::int64_t ticks = 1 + std::max(now() - due, Nanos{}) / interval;
      begin += ticks * interval;
      tick(ticks);
    }
  }

  std::mutex mutex_;
  std::condition_variable stopping_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace jitsight::agent
