#include "control/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <list>
#include <set>

#include "base/text.h"
#include "control/agent_call.h"
#include "control/launcher.h"
#include "control/process.h"
#include "control/signals.h"

namespace jitsight::control {
namespace {

constexpr int status_not_runnable = 126, status_not_found = 127, status_of_signal = 128;

// JDK 8 ignores a longer variable altogether, and the user's own options with it.
constexpr std::size_t max_variable_bytes = 1023;

// Anyone can connect to an abstract name, and must not get a file of ours for it.
bool is_ours(const ucred& peer) {
  return peer.uid == ::geteuid() || peer.uid == 0 || descends_from(peer.pid, ::getpid());
}

// The terminal signals the whole process group itself, but tells only the leader of a hang-up.
bool has_reached_child(const signalfd_siginfo& signal) {
  return signal.ssi_code == SI_KERNEL && !(signal.ssi_signo == SIGHUP && ::getsid(0) == ::getpid());
}

class Launch {
 public:
  Launch(const Settings& settings, Observer& observer) : settings_(settings), observer_(observer) {}

  Launched run(const std::vector<std::string>& command) {
    const Variable options = variable_with(agent_option(agent_path(), address_));
    // If SIGCHLD were ignored, the exit status would be thrown away.
    std::signal(SIGCHLD, SIG_DFL);
    child_ = spawn(command, [&] {
      signals_.release();
      ::setenv(options.name, options.value.c_str(), 1);
    });
    while (!wait_status_) handle_next();

    listener_ = Fd();
    for (Recorder& recorder : recorders_) recorder.request_stop();
    Launched launched{.wait_status = *wait_status_, .recordings = {}};
    for (Recorder& recorder : recorders_) {
      recorder.await_end();
      launched.recordings.push_back(recorder.recording());
    }
    return launched;
  }

 private:
  void handle_next() {
    std::vector<pollfd> waiting{{signals_.fd(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    std::vector<Recorder*> live;
    for (Recorder& recorder : recorders_) {
      if (recorder.recording().is_over()) continue;
      live.push_back(&recorder);
      waiting.push_back({recorder.fd(), POLLIN, 0});
    }
    ::poll(waiting.data(), waiting.size(), -1);
    for (std::size_t i = 0; i < live.size(); ++i) {
      if (waiting[2 + i].revents != 0) live[i]->receive();
    }
    if (auto channel = accept_channel(listener_); channel && is_ours(channel->peer())) {
      std::string path = path_for(channel->peer().pid);
      recorders_.emplace_back(std::move(*channel), settings_, std::move(path), observer_);
    }
    if (const auto signal = signals_.take()) handle(*signal);
  }

  void handle(const signalfd_siginfo& signal) {
    const int number = int(signal.ssi_signo);
    if (number == SIGCHLD) {
      if (int status = 0; ::waitpid(child_, &status, WNOHANG) == child_) wait_status_ = status;
      return;
    }
    if (number != SIGPIPE && !has_reached_child(signal) && number != SIGTSTP)
      ::kill(child_, number);
    if (number == SIGTSTP) {
      observer_.suspending();
      suffer(SIGTSTP);
    }
  }

  std::string path_for(int pid) {
    std::string path = expand_file_pattern(settings_.file, pid);
    while (!paths_.insert(path).second) path = with_pid(path, pid);
    return path;
  }

  const Settings& settings_;
  Observer& observer_;
  const Signals signals_{
      {SIGCHLD, SIGPIPE, SIGTSTP, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}};
  const std::string address_ = "@" + unique_name();
  Fd listener_ = Channel::listen(address_);
  pid_t child_ = 0;
  std::optional<int> wait_status_;
  std::list<Recorder> recorders_;
  std::set<std::string> paths_;
};

}  // namespace

Variable variable_with(const std::string& option) {
  for (const char* name : {"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"}) {
    const std::string users_own = std::getenv(name) ? std::getenv(name) : "";
    const std::string value = users_own.empty() ? option : users_own + " " + option;
    if (value.size() <= max_variable_bytes || users_own.size() > max_variable_bytes) {
      return {name, value};
    }
  }
  throw Error("neither JAVA_TOOL_OPTIONS nor _JAVA_OPTIONS has room for the agent within the " +
              std::to_string(max_variable_bytes) + " bytes that JDK 8 reads. Shorten one of them.");
}

// Not posix_spawn, which refuses a script that has no "#!" line.
pid_t spawn(std::vector<std::string> command, const std::function<void()>& in_child) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  std::array<int, 2> ends{};
  const pid_t child = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (child < 0) throw Error("cannot start a process: " + describe_errno());
  if (child == 0) {
    in_child();
    ::execvp(words[0], words.data());
    write_all(ends[1], std::to_string(errno));
    ::_exit(status_not_found);
  }
  ::close(ends[1]);
  const auto error = parse_integer<int>(read_to_end(Fd(ends[0]).get(), 16).value_or(""));
  if (!error) return child;
  ::waitpid(child, nullptr, 0);
  throw NotRun(
      "cannot run " + in_quotes(command[0]) + ": " + describe_errno(*error) +
          (*error == ENOENT ? ". Check its name, and PATH." : ". Check that it is a program."),
      *error == ENOENT ? status_not_found : status_not_runnable);
}

Launched record_command(const std::vector<std::string>& command, const Settings& settings,
                        Observer& observer) {
  check_launcher(command.front());
  check_output(settings, ::getpid());
  return Launch(settings, observer).run(command);
}

int pass_on(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  ::prctl(PR_SET_DUMPABLE, 0);  // A core file of ours would replace the command's.
  std::signal(signal, SIG_DFL);
  suffer(signal);
  return status_of_signal + signal;  // Process 1 survives its own signals.
}

std::string agent_option(const std::string& agent, const std::string& address) {
  return agent_option_with(agent, "control=" + address);
}

std::string agent_option_with(const std::string& agent, const std::string& options) {
  if (contains(agent, "=") || contains(agent, "\"")) {
    throw Error("a JVM cannot load the agent from " + in_quotes(agent) +
                ", because of the = or \" in that path. Move jitsight to another folder.");
  }
  const std::string option = "-agentpath:" + startup_library(agent) + "=" + options;
  return option.find_first_of(" \t\n'") == std::string::npos ? option : '"' + option + '"';
}

}  // namespace jitsight::control
