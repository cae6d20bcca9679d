#include "sampling/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "sampling/handler.h"

namespace jitsight::sampling {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constexpr std::array fault_signals = {SIGSEGV, SIGBUS};
std::array<Handler, fault_signals.size()> next_fault_handlers{};

// From the kernel itself: with libjsig loaded, sigaction only tells what is chained.
std::uintptr_t installed_handler(int signal) {
  std::array<std::uintptr_t, 4> action{};
  ::syscall(SYS_rt_sigaction, signal, nullptr, action.data(), sizeof(std::uint64_t));
  return action[0];
}

bool is_installed(int signal, Handler handler) {
  return installed_handler(signal) == reinterpret_cast<std::uintptr_t>(handler);
}

// SIG_DFL is 0 and SIG_IGN is 1.
bool has_handler(int signal) { return installed_handler(signal) > 1; }

void handle_fault(int signal, siginfo_t* info, void* context) {
  if (skip_guarded_load(*info, *static_cast<ucontext_t*>(context))) return;
  next_fault_handlers[signal == SIGSEGV ? 0 : 1](signal, info, context);
}

bool try_to_claim(int signal) {
  if (has_handler(signal)) return still_handles(signal);
  struct sigaction action {};
  action.sa_sigaction = handle_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  return ::sigaction(signal, &action, nullptr) == 0;
}

}  // namespace

int claim_signal(std::optional<int> wanted) {
  if (wanted) {
    if (try_to_claim(*wanted)) return *wanted;
    throw Error("something in this JVM already handles " + signal_name(*wanted) +
                ". Choose another signal, or leave the choice to jitsight.");
  }
  for (const int signal : {SIGPROF, SIGVTALRM, SIGSTKFLT, SIGPWR}) {
    if (try_to_claim(signal)) return signal;
  }
  throw Error(
      "other code in this JVM handles SIGPROF, SIGVTALRM, SIGSTKFLT and SIGPWR. Name a free signal "
      "with --signal, such as SIGUSR1.");
}

bool still_handles(int signal) { return is_installed(signal, handle_signal); }

void install_fault_guard() {
  for (std::size_t i = 0; i < fault_signals.size(); ++i) {
    // Only once: a later handler may pass faults on to ours, and the two would call each other.
    struct sigaction action {};
    if (next_fault_handlers[i] || ::sigaction(fault_signals[i], nullptr, &action) != 0 ||
        !(action.sa_flags & SA_SIGINFO) || !has_handler(fault_signals[i]) ||
        !is_installed(fault_signals[i], action.sa_sigaction)) {
      continue;
    }
    next_fault_handlers[i] = std::exchange(action.sa_sigaction, handle_fault);
    ::sigaction(fault_signals[i], &action, nullptr);
  }
}

bool fault_guard_is_first() {
  return std::ranges::all_of(fault_signals,
                             [](int signal) { return is_installed(signal, handle_fault); });
}

}  // namespace jitsight::sampling
