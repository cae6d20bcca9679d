// Runs a command with the watchpoints of all its threads taken, as a debugger can.
// Usage: take_watchpoints COMMAND...
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "linux_perf/perf_probe.h"

int main(int argc, char** argv) {
  using namespace jitsight;
  constexpr std::uint64_t never_mapped = 0x1000;
  perf_event_attr event = breakpoint_event(never_mapped, HW_BREAKPOINT_W);
  event.inherit = true;
  bool taken = true;
  for (int i = 0; i < watchpoints_per_thread; ++i) {
    taken = taken && ::fcntl(open_perf_event(event, 0), F_SETFD, 0) == 0;
  }
  if (argc > 1 && taken) ::execvp(argv[1], argv + 1);
  std::perror("take_watchpoints");
  return 127;
}
