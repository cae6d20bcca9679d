#include "agent/lifecycle/engine.h"
#include "agent/core/metronome.h"
#include "agent/events/wall/cpu_limit.h"

namespace jitsight::agent {
namespace {

class WallEngine final : public Engine {
 public:
  explicit WallEngine(Recording& recording) : recording_(recording) {
    recording.sampler.traces_calls = !recording.settings.traces.empty();
  }

  void start(JNIEnv&) override {
    metronome_.emplace(
        "jitsight wall", *recording_.settings.interval_of(Event::wall), recording_.agent_cpu_nanos,
        [this](std::uint32_t count) { recording_.threads->tick_wall(count); }, recording_.fail);
  }

  void stop_sampling(JNIEnv&) override { metronome_.reset(); }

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
  Recording& recording_;
  std::optional<CpuLimit> cpu_limit_;
  std::optional<Metronome> metronome_;
};

}  // namespace

std::unique_ptr<Engine> make_wall_engine(Recording& recording, JNIEnv&) {
  return recording.settings.wants(Event::wall) ? std::make_unique<WallEngine>(recording) : nullptr;
}

}  // namespace jitsight::agent
