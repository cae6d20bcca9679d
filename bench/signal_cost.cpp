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

bool start_timer() {
  sigevent delivery{};
  delivery.sigev_notify = SIGEV_SIGNAL;
  delivery.sigev_signo = SIGPROF;
  int timer = 0;
  const itimerspec times{jitsight::to_timespec(1ms), jitsight::to_timespec(1ms)};
  return ::syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &delivery, &timer) == 0 &&
         ::syscall(SYS_timer_settime, timer, 0, &times, nullptr) == 0;
}

// Of the gaps with a signal, or else of all that an interrupt has made.
Nanos median_gap(bool with_signal) {
  constexpr std::size_t wanted = 500;
  std::vector<Nanos> gaps;
  gaps.reserve(wanted);
  // The signal came after the earlier of the last two readings, and before the next.
  Nanos earlier = now(), later = earlier;
  for (unsigned seen = signals; gaps.size() < wanted;) {
    earlier = std::exchange(later, now());
    if (with_signal ? signals == seen : later - earlier < 700ns) continue;
    later = now();
    gaps.push_back(later - earlier);
    seen = signals;
  }
  std::ranges::sort(gaps);
  return gaps[gaps.size() / 2];
}

}  // namespace

int main(int count, char** words) {
  const std::string_view kind = count > 1 ? words[1] : "";
  std::signal(SIGPROF, [](int) { ++signals; });
  const Nanos anyway = kind == "timer" ? median_gap(false) : 0ns;
  if (!(kind == "timer" ? start_timer() : start_event(kind != "silent"))) {
    std::perror("cannot start the clock");
    return 1;
  }
  std::printf("%ld\n", long(std::max(median_gap(kind != "silent") - anyway, 0ns).count()));
}
