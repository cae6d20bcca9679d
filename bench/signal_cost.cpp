// Prints the nanoseconds that one tick of a clock takes from a thread, with an empty handler. A
// loop reads the clock without pause, so the gap in which a tick arrived is that tick's cost.
//
// Usage: signal_cost [timer | silent]
//
//   (none)  A cpu-clock event that signals
//   timer   A CPU timer's signal, without the kernel's own tick that it rides on
//   silent  A cpu-clock event that does not signal, as for kernel frames
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"

namespace {

using namespace std::chrono_literals;
using jitsight::Nanos, jitsight::now;

std::atomic<unsigned> signals;

bool start_event(bool with_signal) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = Nanos(1ms).count();
  event.exclude_kernel = 1;
  const int fd = int(::syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
  if (fd < 0 || !with_signal) return fd >= 0;
  return ::fcntl(fd, F_SETOWN, ::getpid()) == 0 && ::fcntl(fd, F_SETSIG, SIGPROF) == 0 &&
         ::fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

bool start_timer(Nanos period) {
  sigevent delivery{};
  delivery.sigev_notify = SIGEV_SIGNAL;
  delivery.sigev_signo = SIGPROF;
  int timer = 0;
  const itimerspec times{jitsight::to_timespec(period), jitsight::to_timespec(period)};
  return ::syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &delivery, &timer) == 0 &&
         ::syscall(SYS_timer_settime, timer, 0, &times, nullptr) == 0;
}

template <class Measure>
Nanos median_of(Measure measure) {
  std::vector<Nanos> values(500);
  std::ranges::generate(values, measure);
  std::ranges::sort(values);
  return values[values.size() / 2];
}

Nanos next_gap_with_signal() {
  // The signal comes after the earlier of the last two readings, and before the next.
  Nanos earlier = now(), later = earlier;
  for (const unsigned seen = signals; signals == seen;) earlier = std::exchange(later, now());
  return now() - earlier;
}

// For interrupts that give no sign: in a time that holds one, it is the longest gap.
Nanos longest_gap_within(Nanos time) {
  Nanos longest{};
  for (Nanos later = now(), end = later + time; later < end;) {
    const Nanos earlier = std::exchange(later, now());
    longest = std::max(longest, later - earlier);
  }
  return longest;
}

// A tick's cost drifts by more than the signal adds, so each is set against the very next tick.
Nanos signal_beyond_tick(Nanos kernel_tick) {
  const Nanos with_signal = next_gap_with_signal();
  return with_signal - longest_gap_within(kernel_tick * 3 / 2);
}

}  // namespace

int main(int count, char** words) {
  const std::string_view kind = count > 1 ? words[1] : "";
  std::signal(SIGPROF, [](int) { ++signals; });
  timespec resolution{};
  ::clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  const Nanos kernel_tick(resolution.tv_nsec);
  if (!(kind == "timer" ? start_timer(3 * kernel_tick) : start_event(kind != "silent"))) {
    std::perror("cannot start the clock");
    return 1;
  }
  const Nanos gap = median_of([&] {
    if (kind == "timer") return signal_beyond_tick(kernel_tick);
    return kind == "silent" ? longest_gap_within(1ms) : next_gap_with_signal();
  });
  std::printf("%ld\n", long(std::max(gap, 0ns).count()));
}
