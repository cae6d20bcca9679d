#include "sampling/tickers.h"

#include <sys/mman.h>

#include "base/counters.h"
#include "base/error.h"
#include "sampling/perf_ring.h"
#include "sampling/watchpoint.h"

namespace jitsight::sampling {
namespace {

perf_event_attr software_event(perf_sw_ids id, std::uint64_t sample_type, bool with_kernel) {
  perf_event_attr event{};
  event.type = PERF_TYPE_SOFTWARE;
  event.config = id;
  event.sample_period = 1'000'000'000;
  event.sample_type = sample_type;
  event.disabled = event.exclude_callchain_user = true;
  event.exclude_kernel = !with_kernel;
  return event;
}

perf_event_attr cpu_clock(bool with_kernel) {
  return software_event(PERF_COUNT_SW_CPU_CLOCK, with_kernel ? PERF_SAMPLE_CALLCHAIN : 0,
                        with_kernel);
}

perf_event_attr page_faults() {
  return software_event(PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR, false);
}

void refuse_if_counters_are_wanted(const Settings& settings) {
  if (settings.sampler != AccessSampler::pmu) return;
  throw Error(
      "this machine has no precise counters (Intel PEBS, AMD IBS) that this user may open. "
      "Use --sampler look-ahead, which needs none.");
}

// Busy code makes about one access in four nanoseconds. IBS wants a multiple of 16 below 2^27.
std::uint64_t counter_period(const Settings& settings, std::uint64_t nanos) {
  return settings.pmu_on_page_faults ? nanos / 50'000 + 1
                                     : (std::min<std::uint64_t>(nanos / 64, 1 << 22) | 1) * 16;
}

// Ticks that fall together give one signal, and one of them is lost. With equal or multiple periods
// that could go on for a thread's whole life, so these two clocks drift against each other and cpu.
std::uint64_t waste_clock_period(std::uint64_t nanos) { return nanos + nanos / 163; }
std::uint64_t objects_clock_period(std::uint64_t nanos) { return nanos - nanos / 151; }

}  // namespace

Fd warm_up_perf_events() { return Fd(open_perf_event(cpu_clock(false), 0)); }

Tickers::Tickers(Sampler& sampler, DescriptorBudget& budget, const Settings& settings)
    : sampler_(sampler),
      budget_(budget),
      kept_for_watchpoints_(settings.wants_waste()       ? budget.left() * 3 / 4
                            : settings.object_interval() ? budget.left() / 2
                                                         : 0) {
  if (const auto interval = settings.interval_of(Event::cpu)) plan_cpu(*interval);
  if (settings.wants_waste()) plan_waste(settings);
  if (settings.object_interval()) plan_objects(settings);
  if (sampler.tlab_hooks) plan_tlab_hooks(*sampler.tlab_hooks);
  for (const EventRequest& request : settings.events) {
    if (is_counter(request.event)) plan_counter(request);
  }
  for (double& phase : phases_) phase = double(now().count() % 1000) / 1000;
}

void Tickers::plan_cpu(Nanos interval) {
  sampler_.periods[for_cpu] = interval.count();
  for (const bool with_kernel : {true, false}) {
    if (!Fd(open_perf_event(cpu_clock(with_kernel), 0))) continue;
    plans_.push_back({for_cpu, cpu_clock(with_kernel), !with_kernel, true});
    return;
  }
  notice_ =
      "perf events are denied (" + explain_perf_denial(errno) +
      "). Using CPU timers, which see no kernel frames and tick no faster than the kernel does.";
  plans_.push_back({for_cpu, std::nullopt, false, true});
}

void Tickers::plan_waste(const Settings& settings) {
  const std::uint64_t nanos = settings.waste_interval()->count();
  std::optional<PmuEvents> pmu;
  if (settings.pmu_on_page_faults) {
    pmu = {"page faults", {page_faults()}};
  } else if (settings.sampler != AccessSampler::look_ahead) {
    pmu = find_pmu_events();
  }
  if (!pmu) refuse_if_counters_are_wanted(settings);
  if (!pmu) {
    sampler_.periods[for_waste] = waste_clock_period(nanos);
    plans_.push_back({for_waste, cpu_clock(false), false, true});
    return;
  }
  counts_accesses_ = true;
  for (std::size_t i = 0; i < pmu->events.size(); ++i) {
    sampler_.periods[for_waste + i] = counter_period(settings, nanos);
    plans_.push_back({TickerRole(for_waste + i), pmu->events[i]});
  }
}

void Tickers::plan_objects(const Settings& settings) {
  const std::uint64_t nanos = settings.object_interval()->count();
  const auto event = settings.pmu_on_page_faults                     ? page_faults()
                     : settings.sampler != AccessSampler::look_ahead ? find_miss_event()
                                                                     : std::nullopt;
  if (!event) {
    refuse_if_counters_are_wanted(settings);
    sampler_.periods[for_objects] = objects_clock_period(nanos);
    plans_.push_back({for_objects, cpu_clock(false), false, true});
    return;
  }
  // Of the accesses of code that waits for memory, about one in ten misses.
  const bool counts_misses = event->type == PERF_TYPE_RAW;
  sampler_.periods[for_objects] = counter_period(settings, counts_misses ? nanos / 10 : nanos);
  object_weighting_ = settings.pmu_on_page_faults ? "page-faults" : "cache-misses";
  plans_.push_back({for_objects, event});
}

void Tickers::plan_tlab_hooks(const TlabHooks& hooks) {
  sampler_.periods[for_new_tlab] = sampler_.periods[for_outside_tlab] = 1;
  plans_.push_back({for_new_tlab, breakpoint_event(hooks.in_new_tlab.value, HW_BREAKPOINT_X)});
  plans_.push_back({for_outside_tlab, breakpoint_event(hooks.outside_tlab.value, HW_BREAKPOINT_X)});
}

void Tickers::plan_counter(const EventRequest& request) {
  perf_event_attr event = usable_event(request.counter);
  event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
  event.exclude_callchain_user = true;
  const std::size_t index = sampler_.counter_count++;
  sampler_.periods[for_counter + index] = request.period;
  sampler_.is_precise[index] = event.precise_ip > 0;
  plans_.push_back({TickerRole(for_counter + index), event});
}

bool Tickers::sees_kernel(Event counter) const {
  const auto role = TickerRole(for_counter + raw(counter) - raw(Event::counter));
  return !std::ranges::find(plans_, role, &Plan::role)->event->exclude_kernel;
}

// With a whole first period, threads that live for less would never be seen. Steps of the golden
// ratio spread the first ticks evenly over the interval.
std::uint64_t Tickers::first_period(TickerRole role) {
  if (role > for_objects) return sampler_.periods[role];
  if (role == for_objects ? object_weighting_ != "time" : role != for_cpu && counts_accesses_)
    return sampler_.periods[role];
  double& phase = phases_[role];
  phase += 0.6180339887;
  if (phase >= 1) phase -= 1;
  return 1 + std::uint64_t(phase * double(sampler_.periods[role]));
}

bool Tickers::start(ThreadSlot& slot) {
  bool all_started = true;
  for (const Plan& plan : plans_) {
    if (plan.role != for_cpu && plan.role < for_counter && !slot.java_thread.load()) continue;
    const bool has_event = plan.event && start_event(slot, plan);
    const bool has_timer =
        (has_event ? plan.timer_beside : plan.timer_instead) && start_timer(slot, plan.role);
    all_started &= has_event || has_timer;
  }
  return all_started || read_clock(cpu_clock_of(slot.tid)) == Nanos{};
}

bool Tickers::start_event(ThreadSlot& slot, const Plan& plan) {
  if (!budget_.take(1, kept_for_watchpoints_)) return false;
  perf_event_attr wanted = *plan.event;
  wanted.sample_period = first_period(plan.role);
  const int event = open_perf_event(wanted, slot.tid);
  void* ring =
      event >= 0 && wanted.sample_type != 0
          ? ::mmap(nullptr, PerfRing::mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0)
          : nullptr;
  if (event < 0 || ring == MAP_FAILED || !sampler_.claim_descriptor(event, slot) ||
      !signal_thread_on_sample(event, slot.tid, sampler_.signal)) {
    if (ring && ring != MAP_FAILED) ::munmap(ring, PerfRing::mapped_bytes);
    if (event >= 0) ::close(event);
    budget_.give_back();
    return false;
  }
  Ticker& ticker = slot.tickers[plan.role];
  ticker.event = event;
  ticker.ring = ring;
  ticker.first_period = wanted.sample_period;
  ticker.in_first_period = plan.role <= for_objects;
  ticker.in_first_period ? ::ioctl(event, PERF_EVENT_IOC_REFRESH, 1)
                         : ::ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
  return true;
}

bool Tickers::start_timer(ThreadSlot& slot, TickerRole role) {
  sigevent delivery{};
  delivery.sigev_notify = SIGEV_THREAD_ID;
  delivery._sigev_un._tid = slot.tid;
  delivery.sigev_signo = sampler_.signal;
  delivery.sigev_value =
      std::bit_cast<sigval>(SignalValue{SlotIndex(&slot - sampler_.slots.data()), role});
  int timer = -1;
  if (::syscall(SYS_timer_create, cpu_clock_of(slot.tid), &delivery, &timer) != 0) return false;
  slot.tickers[role].timer = timer;
  set_timer(slot, role);
  return true;
}

void Tickers::set_timer(const ThreadSlot& slot, TickerRole role) {
  const itimerspec times{.it_interval = to_timespec(Nanos(sampler_.periods[role])),
                         .it_value = to_timespec(Nanos(first_period(role)))};
  ::syscall(SYS_timer_settime, slot.tickers[role].timer, 0, &times, nullptr);
}

void Tickers::check_first_periods(ThreadSlot& slot) {
  for (const Plan& plan : plans_) {
    Ticker& ticker = slot.tickers[plan.role];
    std::uint64_t counted = 0;
    if (!ticker.in_first_period || ::read(ticker.event, &counted, sizeof counted) < 0 ||
        counted < ticker.first_period)
      continue;
    // The flag stays. If the kernel only dropped its ticks, the event is yet to stop itself once.
    start_full_periods(ticker, sampler_.periods[plan.role]);
  }
}

void Tickers::resume(ThreadSlot& slot) {
  for (const Plan& plan : plans_) {
    const Ticker& ticker = slot.tickers[plan.role];
    if (ticker.event >= 0) ::ioctl(ticker.event, PERF_EVENT_IOC_ENABLE, 0);
    if (ticker.timer >= 0) set_timer(slot, plan.role);
  }
}

void Tickers::stop(ThreadSlot& slot) {
  for (Ticker& ticker : slot.tickers) {
    if (ticker.timer >= 0) ::syscall(SYS_timer_delete, std::exchange(ticker.timer, -1));
    if (ticker.event < 0) continue;
    // A forked child may share the descriptor, and would keep the event running.
    ::ioctl(ticker.event, PERF_EVENT_IOC_DISABLE, 0);
    if (ticker.ring) ::munmap(std::exchange(ticker.ring, nullptr), PerfRing::mapped_bytes);
    ::close(std::exchange(ticker.event, -1));
    budget_.give_back();
  }
}

}  // namespace jitsight::sampling
