// For LD_PRELOAD. A thread that starts two clocks of its own takes no signal until both have
// ticked, so that their first ticks arrive as one, under the first clock's name.
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <ctime>

namespace {

long cpu_micros() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

void spin_in_user_code(long micros) {
  for (const long end = cpu_micros() + micros; cpu_micros() < end;) {
    for (int i = 0; i < 100'000; ++i) asm volatile("");
  }
}

void mask_sampling_signal(int how) {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGSTKFLT);
  ::pthread_sigmask(how, &signals, nullptr);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* const argument = va_arg(rest, void*);
  va_end(rest);

  static thread_local int clocks_started = 0;
  const int clock = request == PERF_EVENT_IOC_REFRESH ? ++clocks_started : 0;
  if (clock == 1) mask_sampling_signal(SIG_BLOCK);
  const long result = ::syscall(SYS_ioctl, fd, request, argument);
  if (clock == 1 || clock == 2) spin_in_user_code(5'000);
  if (clock == 2) mask_sampling_signal(SIG_UNBLOCK);
  return int(result);
}
