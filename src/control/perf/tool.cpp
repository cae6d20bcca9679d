#include "control/perf/tool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "control/process/signals.h"
#include "control/record/launch.h"

namespace jitsight::control {
namespace {

constexpr std::string_view how_to_install =
    "Install it (linux-perf on Debian, linux-tools-generic on Ubuntu, perf on Fedora), or name it "
    "in PERF_EXEC.";

using UseLine = std::function<void(std::string_view)>;

Words perf_command(Words arguments) {
  const char* chosen = std::getenv("PERF_EXEC");
  arguments.insert(arguments.begin(), chosen && *chosen ? chosen : "perf");
  return arguments;
}

int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

void read_lines(const Fd& from, const UseLine& use_line) {
  constexpr std::size_t block = 64 << 10;
  std::string pending;
  while (true) {
    const std::string bytes = read_to_end(from.get(), block).value_or("");
    if (bytes.empty()) return;
    pending += bytes;
    std::size_t begin = 0;
    for (std::size_t end = 0; (end = pending.find('\n', begin)) != std::string::npos;) {
      use_line(std::string_view(pending).substr(begin, end - begin));
      begin = end + 1;
    }
    pending.erase(0, begin);
  }
}

struct Ended {
  int status;
  std::string complaint;  // The start of its standard error.
};

Ended capture(const Words& arguments, const UseLine& use_line,
              const std::function<void()>& before_exec = {}) {
  std::array<int, 2> ends{};
  const Fd errors(::memfd_create("perf", MFD_CLOEXEC));
  if (!errors || ::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error("cannot start perf: " + describe_errno());
  }
  const Fd output(ends[0]);
  Fd its_end(ends[1]);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = spawn(perf_command(arguments), [&] {
    ::dup2(its_end.get(), STDOUT_FILENO);
    ::dup2(errors.get(), STDERR_FILENO);
    if (before_exec) before_exec();
  });
  its_end = Fd();
  read_lines(output, use_line);
  int status = 0;
  ::waitpid(child, &status, 0);
  ::lseek(errors.get(), 0, SEEK_SET);
  return {shell_status(status), read_to_end(errors.get(), 64 << 10).value_or("")};
}

std::string summary_of(const Ended& ended) {
  std::string text(trim(ended.complaint).substr(0, 500));
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "status " + std::to_string(ended.status) : printable(text);
}

}  // namespace

void require_perf(bool to_inject) {
  const std::string name = in_quotes(perf_command({}).front());
  try {
    // Ubuntu's perf is a script that fails when the package for the running kernel is absent.
    const Ended version = capture({"--version"}, [](std::string_view) {});
    if (version.status != 0) {
      throw Error(name + " does not work: " + summary_of(version) + ". " +
                  std::string(how_to_install));
    }
  } catch (const NotRun&) {
    throw Error("cannot run Linux perf as " + name + ". " + std::string(how_to_install));
  }
  if (!to_inject) return;
  std::string help;
  const Ended usage = capture({"inject", "-h"}, [&](std::string_view line) { help += line; });
  if (!contains(help + usage.complaint, "--jit")) {
    throw Error(name + " has no 'inject --jit': it is older than Linux 4.6, or was built without " +
                "libelf. Install your distribution's perf, or add --map to use a perf map.");
  }
}

int run_perf(const Words& arguments, const std::string& jvm_option) {
  const Signals signals({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM});
  std::signal(SIGCHLD, SIG_DFL);
  const auto variables = jvm_option.empty() ? std::vector<Variable>() : variables_with(jvm_option);
  const pid_t child = spawn(perf_command(arguments), [&] {
    signals.release();
    for (const Variable& variable : variables) ::setenv(variable.name, variable.value.c_str(), 1);
  });
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    wait_readable(signals.fd(), std::chrono::hours(1));
    const auto signal = signals.take();
    // The terminal signals the whole process group itself.
    if (signal && signal->ssi_signo != SIGCHLD && signal->ssi_code != SI_KERNEL) {
      ::kill(child, SIGINT);
    }
  }
  return shell_status(status);
}

void read_perf(const Words& arguments, const UseLine& use_line,
               const std::function<void()>& before_exec) {
  const Ended ended = capture(arguments, use_line, before_exec);
  if (ended.status != 0)
    throw Error("'perf " + arguments.front() + "' failed: " + summary_of(ended));
}

}  // namespace jitsight::control
