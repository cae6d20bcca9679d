#include "sampling/signals.h"

#include "base/error.h"
#include "sampling/handler.h"

namespace jitsight::sampling {
namespace {

bool has_handler(int signal) { return installed_handler(signal) > 1; }

bool try_to_claim(int signal) {
  if (has_handler(signal)) return still_handles(signal);
  struct sigaction action {};
  action.sa_sigaction = handle_signal;
  // A thread with an alternate stack may be running on one with no room for a signal, as in Go.
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // Other handlers wait: one might never return, and another profiler's would sample this one.
  ::sigfillset(&action.sa_mask);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) {
    ::sigdelset(&action.sa_mask, fault);
  }
  return ::sigaction(signal, &action, nullptr) == 0;
}

}  // namespace

int claim_signal(std::optional<int> wanted) {
  if (wanted) {
    if (try_to_claim(*wanted)) return *wanted;
    throw Error("something in this JVM already handles " + signal_name(*wanted) +
                ". Choose another signal, or leave the choice to jitsight.");
  }
  // SIGPROF comes last, because JFR's CPU-time sampler and every user of setitimer have no other.
  for (const int signal : {SIGSTKFLT, SIGPWR, SIGVTALRM, SIGPROF}) {
    if (try_to_claim(signal)) return signal;
  }
  throw Error(
      "other code in this JVM handles SIGSTKFLT, SIGPWR, SIGVTALRM and SIGPROF. Name a free signal "
      "with --signal, such as SIGUSR1.");
}

bool still_handles(int signal) {
  return installed_handler(signal) == reinterpret_cast<std::uintptr_t>(handle_signal);
}

}  // namespace jitsight::sampling
