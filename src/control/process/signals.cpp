#include "control/process/signals.h"

#include <unistd.h>

#include "base/error.h"

namespace jitsight::control {
namespace {

sigset_t set_of(const std::vector<int>& numbers) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int number : numbers) ::sigaddset(&set, number);
  return set;
}

}  // namespace

Signals::Signals(const std::vector<int>& numbers) {
  const sigset_t set = set_of(numbers);
  fd_ = Fd(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) throw Error("cannot wait for signals: " + describe_errno());
  ::sigprocmask(SIG_BLOCK, &set, &blocked_before_);
}

Signals::~Signals() {
  while (take()) {
  }
  release();
}

std::optional<signalfd_siginfo> Signals::take() const {
  signalfd_siginfo signal{};
  if (::read(fd(), &signal, sizeof signal) != sizeof signal) return std::nullopt;
  return signal;
}

void Signals::release() const { ::sigprocmask(SIG_SETMASK, &blocked_before_, nullptr); }

bool is_ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void raise_with_default_action(int signal) {
  const sigset_t set = set_of({signal});
  sigset_t before;
  ::sigprocmask(SIG_UNBLOCK, &set, &before);
  ::raise(signal);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace jitsight::control
