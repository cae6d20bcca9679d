#include "agent/events/wall/tick_in_call.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace jitsight::sampling {
namespace {

// The second of three numbers. Linux: Documentation/scheduler/sched-stats.rst.
Nanos own_run_delay() {
  std::array<char, 64> text{};
  const long file =
      ::syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  ::syscall(SYS_read, file, text.data(), text.size());
  ::syscall(SYS_close, file);
  int word = 0;
  std::int64_t nanos = 0;
  for (const char c : text) {
    if (c < '0' || c > '9')
      ++word;
    else if (word == 1)
      nanos = 10 * nanos + (c - '0');
  }
  return Nanos(nanos);
}

}  // namespace

// The kernel adds a wait as a whole when it ends. So one that was under way at the tick has all its
// length in the difference.
bool TickInCall::was_in_run_queue(Nanos wall_round) const noexcept {
  constexpr Nanos noise = std::chrono::microseconds(300);
  const Nanos off_cpu =
      now() - time.load() - (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_time.load());
  return off_cpu > noise && own_run_delay() - run_delay.load() > wall_round + noise;
}

}  // namespace jitsight::sampling
