// Signals each thread in step with its own work: its CPU time, or a counter.
#pragma once

#include <string>
#include <vector>

#include "agent/signal/descriptor_budget.h"
#include "agent/signal/handler.h"
#include "linux_perf/perf_probe.h"

namespace jitsight::sampling {

// Not for use by two threads at once.
class Tickers {
 public:
  // Throws if the settings ask for counters that this machine lacks.
  Tickers(Sampler& sampler, DescriptorBudget& budget, const Settings& settings);

  std::string_view cpu_sampler() const { return notice_.empty() ? "cpu-clock" : "cpu-timer"; }
  bool uses_traps() const { return uses_traps_; }
  bool counts_accesses() const { return counts_accesses_; }

  // What objects and numa are weighted by: time, cache-misses or page-faults.
  std::string_view object_weighting() const { return object_weighting_; }

  // Whether a perf event that the user named counts in the kernel too.
  bool sees_kernel(Event counter) const;

  // Why `cpu` uses no perf events, with what is lost and the remedy. Empty if it does.
  const std::string& notice() const { return notice_; }

  // False if the thread is alive and cannot be sampled.
  bool start(ThreadSlot& slot);
  void stop(ThreadSlot& slot);

  // Has a running thread take the wall sample that it owes, when it next can without harm.
  void request_wall_sample(ThreadSlot& slot, Nanos cpu_time, bool is_in_call);
  void end_wall_request(ThreadSlot& slot);

  // The signal that ends an event's first period may have merged with another.
  void check_first_periods(ThreadSlot& slot);

 private:
  struct Plan {
    TickerRole role;
    std::optional<perf_event_attr> event;
    bool timer_beside = false, timer_instead = false;
  };

  void plan_cpu(Nanos interval);
  void plan_waste(const Settings& settings);
  void plan_objects(const Settings& settings);
  void plan_tlab_hooks(const TlabHooks& hooks);
  void plan_counter(const EventRequest& request);
  bool start_event(ThreadSlot& slot, TickerRole role, perf_event_attr wanted,
                   std::uint64_t first_period);
  bool start_timer(ThreadSlot& slot, TickerRole role, std::uint64_t first_period,
                   std::uint64_t period);
  void stop_event(Ticker& ticker);
  SignalValue signal_value(const ThreadSlot& slot, TickerRole role) const;
  std::uint64_t first_period(TickerRole role);

  Sampler& sampler_;
  DescriptorBudget& budget_;
  const long kept_for_watchpoints_;
  std::vector<Plan> plans_;
  std::string notice_;
  bool counts_accesses_ = false, uses_traps_ = false;
  std::string_view object_weighting_ = "time";
  std::array<double, ticker_count> phases_{};
};

// The kernel takes tens of milliseconds over the first perf event, and none over the next while
// that one is open. So a JVM that is still starting can have this done on the side.
Fd warm_up_perf_events();

}  // namespace jitsight::sampling
