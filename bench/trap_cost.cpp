// Prints the nanoseconds that one watchpoint trap with an empty handler takes from a thread.
#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <vector>

#include "base/perf_probe.h"
#include "base/time.h"

int main() {
  using namespace jitsight;
  static volatile char watched = 0;
  std::signal(SIGPROF, [](int) {});
  perf_event_attr event =
      breakpoint_event(reinterpret_cast<std::uintptr_t>(&watched), HW_BREAKPOINT_W);
  event.disabled = false;
  const int fd = open_perf_event(event, 0);
  if (fd < 0 || ::fcntl(fd, F_SETOWN, ::getpid()) != 0 || ::fcntl(fd, F_SETSIG, SIGPROF) != 0 ||
      ::fcntl(fd, F_SETFL, O_ASYNC) != 0) {
    std::perror("cannot open a watchpoint");
    return 1;
  }
  std::vector<Nanos> costs(1000);
  for (Nanos& cost : costs) {
    // Traps that follow each other closely find the caches warm, which real ones do not.
    for (const Nanos end = now() + std::chrono::milliseconds(1); now() < end;) {
    }
    const Nanos before = now();
    watched = 1;
    cost = now() - before;
  }
  std::ranges::sort(costs);
  std::printf("%ld\n", long(costs[costs.size() / 2].count()));
}
