#include "control/process/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"

namespace jitsight::control {
namespace {

constexpr std::chrono::seconds timeout{10};

[[noreturn]] void live(const std::function<void(const Channel&)>& work, const Channel& parent) {
  ::prctl(PR_SET_DUMPABLE, 0);
  // If it gets stuck, whoever reads our output is not to wait for it.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(parent.fd(), stream);
  try {
    work(parent);
  } catch (const std::exception& error) {
    parent.send(MessageType::error, error.what());
  }
  ::_exit(0);
}

}  // namespace

Child::Child(const std::function<void(const Channel&)>& work) {
  std::array ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  channel_.emplace(Fd(ends[0]));
  const Channel theirs{Fd(ends[1])};
  if (ends[0] >= 0) pid_ = ::fork();
  if (pid_ < 0) throw Error("cannot start a process: " + describe_errno());
  if (pid_ > 0) return;
  channel_.reset();
  live(work, theirs);
}

Child::~Child() {
  const int earlier_error = errno;
  ::shutdown(channel_->fd(), SHUT_WR);
  if (!stuck_) stuck_ = !wait_readable(channel_->fd(), timeout);
  if (stuck_) ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, stuck_ ? WNOHANG : WUNTRACED);
  errno = earlier_error;
}

std::optional<Message> Child::answer() {
  stuck_ = !wait_readable(channel_->fd(), timeout);
  auto message = channel_->receive(Nanos{});
  if (!message) errno = stuck_ ? ETIMEDOUT : EINTR;
  if (message && message->kind == MessageType::error) throw Error(message->text);
  return message;
}

}  // namespace jitsight::control
