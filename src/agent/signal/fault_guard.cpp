#include "agent/signal/fault_guard.h"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <utility>

#include "agent/signal/guarded_memory.h"

namespace jitsight::sampling {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constexpr std::array fault_signals = {SIGSEGV, SIGBUS};
std::array<Handler, fault_signals.size()> next_fault_handlers{};

bool is_installed(int signal, Handler handler) {
  return installed_handler(signal) == reinterpret_cast<std::uintptr_t>(handler);
}

void handle_fault(int signal, siginfo_t* info, void* context) {
  if (skip_guarded_load(*info, *static_cast<ucontext_t*>(context))) return;
  next_fault_handlers[signal == SIGSEGV ? 0 : 1](signal, info, context);
}

}  // namespace

void install_fault_guard() noexcept {
  for (std::size_t i = 0; i < fault_signals.size(); ++i) {
    // Only once: a later handler may pass faults on to ours, and the two would call each other.
    struct sigaction action {};
    if (next_fault_handlers[i] || ::sigaction(fault_signals[i], nullptr, &action) != 0 ||
        !(action.sa_flags & SA_SIGINFO) || installed_handler(fault_signals[i]) <= 1 ||
        !is_installed(fault_signals[i], action.sa_sigaction)) {
      continue;
    }
    next_fault_handlers[i] = std::exchange(action.sa_sigaction, handle_fault);
    ::sigaction(fault_signals[i], &action, nullptr);
  }
}

bool fault_guard_is_first() noexcept {
  return std::ranges::all_of(fault_signals,
                             [](int signal) { return is_installed(signal, handle_fault); });
}

std::uintptr_t installed_handler(int signal) noexcept {
  std::array<std::uintptr_t, 4> action{};
  ::syscall(SYS_rt_sigaction, signal, nullptr, action.data(), sizeof(std::uint64_t));
  return action[0];
}

}  // namespace jitsight::sampling
