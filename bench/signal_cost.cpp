// Prints the nanoseconds that one cpu-clock signal with an empty handler takes from a thread. A
// loop reads the clock without pause, so the gap in which a signal arrived is that signal's cost.
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <utility>
#include <vector>

#include "base/time.h"

namespace {

constexpr std::size_t wanted_gaps = 1000;
constexpr std::uint64_t interval_nanos = 1'000'000;

std::atomic<unsigned> signals;

bool start_signals() {
  std::signal(SIGPROF, [](int) { ++signals; });
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = interval_nanos;
  event.exclude_kernel = 1;
  const int fd = int(::syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
  return fd >= 0 && ::fcntl(fd, F_SETOWN, ::getpid()) == 0 && ::fcntl(fd, F_SETSIG, SIGPROF) == 0 &&
         ::fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

}  // namespace

int main() {
  using jitsight::Nanos, jitsight::now;
  if (!start_signals()) {
    std::perror("cannot open a cpu-clock event");
    return 1;
  }
  std::vector<Nanos> gaps;
  gaps.reserve(wanted_gaps);
  // The signal came after the earlier of the last two readings, and before the next.
  Nanos earlier = now(), later = earlier;
  for (unsigned seen = signals; gaps.size() < wanted_gaps;) {
    earlier = std::exchange(later, now());
    if (signals == seen) continue;
    later = now();
    gaps.push_back(later - earlier);
    seen = signals;
  }
  std::ranges::sort(gaps);
  std::printf("%ld\n", long(gaps[gaps.size() / 2].count()));
}
