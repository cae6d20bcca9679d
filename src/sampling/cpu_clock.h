// Signals each thread once for every interval of CPU time that it uses.
#pragma once

#include <string>

#include "base/file.h"
#include "sampling/descriptor_budget.h"
#include "sampling/handler.h"

namespace jitsight::sampling {

// Not for use by two threads at once.
class CpuClock {
 public:
  CpuClock(Sampler& sampler, DescriptorBudget& budget);

  std::string_view name() const { return access_ == Access::none ? "cpu-timer" : "cpu-clock"; }

  // Why perf events are not used, with what is lost and the remedy. Empty if they are.
  const std::string& notice() const { return notice_; }

  // False if the thread is alive and cannot be sampled.
  bool start(ThreadSlot& slot);
  void resume(ThreadSlot& slot);
  void stop(ThreadSlot& slot);

 private:
  enum class Access : std::uint8_t { none, user, kernel };

  bool start_event(ThreadSlot& slot);
  bool start_timer(ThreadSlot& slot);
  void set_timer(const ThreadSlot& slot);
  Nanos first_period();

  Sampler& sampler_;
  DescriptorBudget& budget_;
  Access access_ = Access::kernel;
  std::string notice_;
  double phase_;
};

// The kernel takes tens of milliseconds over the first perf event, and none over the next while
// that one is open. So a JVM that is still starting can have this done on the side.
Fd warm_up_perf_events();

}  // namespace jitsight::sampling
