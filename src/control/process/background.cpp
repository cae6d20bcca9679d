#include "control/process/background.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/file.h"

namespace jitsight::control {
namespace {

// Whoever reads the command's output through a pipe waits until every copy of it is closed. The
// descriptors that jitsight opens itself are all close-on-exec.
void let_go_of_inherited_files() {
  const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int fd : numbered_entries("/proc/self/fd")) {
    if (::fcntl(fd, F_GETFD) != 0) continue;
    if (fd > STDERR_FILENO || ::dup2(nothing, fd) < 0) ::close(fd);
  }
  std::ignore = ::chdir("/");
}

}  // namespace

void run_in_background(const std::function<void()>& work) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = ::fork();
  if (child == 0) {
    // The caller waits for this much, so that no hang-up after its end can reach the work.
    ::setsid();
    let_go_of_inherited_files();
    if (const pid_t worker = ::fork(); worker != 0) ::_exit(worker < 0 ? 1 : 0);
    try {
      work();
    } catch (const std::exception&) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  if (int status = 0; child < 0 || ::waitpid(child, &status, 0) != child || status != 0) {
    throw Error("cannot start a process in the background. Raise 'ulimit -u'.");
  }
}

}  // namespace jitsight::control
