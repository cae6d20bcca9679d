#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <optional>
#include <vector>

#include "base/file.h"

namespace jitsight::control {

// While it lives, these signals wait on a descriptor and have no other effect.
class Signals {
 public:
  explicit Signals(const std::vector<int>& numbers);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  int fd() const { return fd_.get(); }
  std::optional<signalfd_siginfo> take() const;

  // For a child, between fork and exec.
  void release() const;

 private:
  sigset_t blocked_before_{};
  Fd fd_;
};

bool is_ignored(int signal);

// Lets `signal` end or stop this process, as if it were not held.
void raise_with_default_action(int signal);

}  // namespace jitsight::control
