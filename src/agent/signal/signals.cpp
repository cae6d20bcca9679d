#include "agent/signal/signals.h"

#include "agent/events/access/watchpoint.h"
#include "agent/signal/handler.h"
#include "base/error.h"

namespace jitsight::sampling {
namespace {

// What the kernel calls for each signal of ours. A library that wraps handlers has its own there.
std::array<std::atomic<std::uintptr_t>, NSIG> our_handlers{};

constexpr std::array faults = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};

bool has_handler(int signal) { return installed_handler(signal) > 1; }

bool install(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction* before) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  // A thread with an alternate stack may be running on one with no room for a signal, as in Go.
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // Other handlers wait: one might never return, and another profiler's would sample this one.
  ::sigfillset(&action.sa_mask);
  for (const int fault : faults) {
    if (signal != SIGTRAP) ::sigdelset(&action.sa_mask, fault);
  }
  if (::sigaction(signal, &action, before) != 0) return false;
  our_handlers[signal] = installed_handler(signal);
  return true;
}

bool try_to_claim(int signal) {
  return has_handler(signal) ? still_handles(signal) : install(signal, handle_signal, nullptr);
}

struct sigaction earlier_trap_action {};

// When a thread faults, the kernel delivers its oldest pending signal of any synchronous kind, even
// a blocked SIGTRAP (dequeue_synchronous_signal, kernel/signal.c). The fault would then arrive on
// top of that, with the pc of this handler. So this handler starts with the faults blocked.
bool unblock_faults_unless_pending() noexcept {
  sigset_t pending, unblocked;
  ::sigpending(&pending);
  ::sigemptyset(&unblocked);
  for (const int fault : faults) {
    if (::sigismember(&pending, fault)) return false;
    ::sigaddset(&unblocked, fault);
  }
  return ::pthread_sigmask(SIG_UNBLOCK, &unblocked, nullptr) == 0;
}

void handle_trap(int signal, siginfo_t* info, void* context) noexcept {
  const bool may_fault = unblock_faults_unless_pending();
  // Otherwise its samples wait in the event's ring for the next signal.
  if (info->si_code == perf_trap_code)
    return may_fault ? handle_signal(signal, info, context) : void();
  const struct sigaction& earlier = earlier_trap_action;
  if (earlier.sa_handler == SIG_DFL) {
    ::sigaction(SIGTRAP, &earlier, nullptr);
    ::raise(SIGTRAP);
  } else if (earlier.sa_handler != SIG_IGN) {
    earlier.sa_flags& SA_SIGINFO ? earlier.sa_sigaction(signal, info, context)
                                 : earlier.sa_handler(signal);
  }
}

}  // namespace

void claim_perf_traps() {
  // Only once: a later handler may pass signals on to ours, and the two would call each other.
  static const bool is_installed = install(SIGTRAP, handle_trap, &earlier_trap_action);
  if (is_installed && still_handles(SIGTRAP)) return;
  throw Error(
      "other code in this JVM has taken over SIGTRAP, which perf events need to sample the kernel. "
      "Add :u to the event's name, to count in user code only.");
}

Nanos measure_trap_cost(int signal) {
  volatile char byte = 0;
  Watchpoint point;
  std::array<Nanos, 15> times{};
  if (point.open(int(::syscall(SYS_gettid)), signal) &&
      point.arm(Address::of(const_cast<char*>(&byte)), Watchpoint::write)) {
    for (Nanos& time : times) {
      const Nanos start = now();
      byte = 1;
      time = now() - start;
    }
  }
  point.close();
  std::ranges::sort(times);
  return times[times.size() / 2];
}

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
  return our_handlers[signal] != 0 && installed_handler(signal) == our_handlers[signal];
}

}  // namespace jitsight::sampling
