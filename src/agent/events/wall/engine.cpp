#include <condition_variable>

#include "agent/core/own_thread.h"
#include "agent/events/wall/cpu_limit.h"
#include "agent/jvm/own_sample.h"
#include "agent/lifecycle/engine.h"

namespace jitsight::agent {
namespace {

class WallEngine final : public Engine {
 public:
  explicit WallEngine(Recording& recording) : recording_(recording) {}

  void start(JNIEnv&) override {
    thread_ = start_own_thread("jitsight wall", [this] {
      try {
        tick(*recording_.settings.interval_of(Event::wall));
      } catch (const std::exception& error) {
        recording_.fail(error.what());
      }
    });
  }

  void stop_sampling() override {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    stopping_.notify_all();
    if (thread_.joinable()) thread_.join();
  }

  void collect(bool ends_file) override {
    if (!cpu_limit_) cpu_limit_.emplace();
    if (ends_file) recording_.threads->settle_wall();
  }

  void describe(Event event, recording::EventStatus& status) override {
    if (event == Event::wall) status.sampler = "wall-timer";
  }

  void add_totals(recording::Progress& totals) override {
    const CpuLimit::Periods periods = cpu_limit_ ? cpu_limit_->periods() : CpuLimit::Periods{};
    totals.cpu_periods = periods.all;
    totals.throttled_periods = periods.throttled;
  }

 private:
  // Each tick comes at a random point of its interval, so that no period of the program's own meets
  // it in the same place each time.
  void tick(Nanos interval) {
    CpuMeter meter(recording_.agent_cpu_nanos);
    for (Nanos begin = now();; meter.update()) {
      const Nanos due = begin + Nanos(std::int64_t(random_share() * double(interval.count())));
      {
        std::unique_lock lock(mutex_);
        if (stopping_.wait_for(lock, due - now(), [&] { return is_stopping_; })) return;
      }
      const std::int64_t ticks = 1 + std::max(now() - due, Nanos{}) / interval;
      begin += ticks * interval;
      recording_.threads->tick_wall(ticks);
    }
  }

  Recording& recording_;
  std::optional<CpuLimit> cpu_limit_;
  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable stopping_;
  bool is_stopping_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_wall_engine(Recording& recording, JNIEnv&) {
  return recording.settings.wants(Event::wall) ? std::make_unique<WallEngine>(recording) : nullptr;
}

}  // namespace jitsight::agent
