// Preloaded into a JVM, it prints the process's CPU time at exit. It also times the handler that a
// profiler installs for SIGPROF, in the way that jitsight times its own.
#include <dlfcn.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "base/time.h"

namespace {

using jitsight::now;

void (*timed_handler)(int, siginfo_t*, void*);
std::atomic<long> signals, handler_nanos;

void time_handler(int signal, siginfo_t* info, void* context) {
  const jitsight::Nanos start = now();
  timed_handler(signal, info, context);
  handler_nanos += (now() - start).count();
  ++signals;
}

[[gnu::destructor]] void print_times() {
  std::fprintf(
      stderr, "\nclock: {\"signals\": %ld, \"handler_seconds\": %f, \"process_cpu_seconds\": %f}\n",
      signals.load(), double(handler_nanos) / 1e9,
      double(jitsight::read_clock(CLOCK_PROCESS_CPUTIME_ID).count()) / 1e9);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" [[gnu::visibility("default")]] int sigaction(int signal, const struct sigaction* action,
                                                        struct sigaction* before) noexcept {
  const auto next = reinterpret_cast<decltype(&sigaction)>(::dlsym(RTLD_NEXT, "sigaction"));
  if (signal != SIGPROF || !action || !(action->sa_flags & SA_SIGINFO))
    return next(signal, action, before);
  struct sigaction timed = *action;
  timed_handler = action->sa_sigaction;
  timed.sa_sigaction = time_handler;
  return next(signal, &timed, before);
}
