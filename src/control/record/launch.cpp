#include "control/record/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <list>
#include <set>

#include "base/text.h"
#include "control/attach/agent_call.h"
#include "control/process/java_options.h"
#include "control/process/process.h"
#include "control/process/signals.h"
#include "control/record/launcher.h"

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

// Where the command's JVMs call. An abstract name reaches those with a /tmp of their own, and a
// path those in another network namespace.
class Listeners {
 public:
  Listeners() {
    sockets_.push_back(Channel::listen(address_));
    try {
      sockets_.push_back(Channel::listen(path_));
      ::chmod(path_.c_str(), 0666);
    } catch (const Error&) {
      // Most JVMs need only the first.
    }
  }
  Listeners(const Listeners&) = delete;
  ~Listeners() { close(); }

  void close() {
    if (sockets_.size() > 1) ::unlink(path_.c_str());
    sockets_.clear();
  }

  const std::string& address() const { return address_; }
  const std::vector<Fd>& sockets() const { return sockets_; }

 private:
  const std::string address_ = "@" + unique_name() + network_namespace_suffix();
  const std::string path_ = path_for_abstract(address_);
  std::vector<Fd> sockets_;
};

class Launch {
 public:
  Launch(const Settings& settings, Observer& observer) : settings_(settings), observer_(observer) {}

  Launched run(const std::vector<std::string>& command) {
    const std::string problem = why_launcher_is_unfit(command.front());
    const auto variables = problem.empty()
                               ? variables_with(agent_option(agent_path(), listeners_.address()))
                               : std::vector<Variable>();
    // If SIGCHLD were ignored, the exit status would be thrown away.
    std::signal(SIGCHLD, SIG_DFL);
    child_ = spawn(command, [&] {
      signals_.release();
      for (const Variable& variable : variables) ::setenv(variable.name, variable.value.c_str(), 1);
    });
    Launched launched;
    if (!problem.empty()) {
      observer_.changed(launched.recordings.emplace_back(Recording{
          .pid = child_, .main = main_of(command), .stage = Stage::refused, .problem = problem}));
    }
    while (!wait_status_) handle_next();

    listeners_.close();
    for (Recorder& recorder : recorders_) recorder.request_stop();
    launched.wait_status = *wait_status_;
    // A JVM that is asked to end exits with 128 and the signal's number.
    const int status = WIFEXITED(*wait_status_) ? WEXITSTATUS(*wait_status_) : 0;
    for (Recorder& recorder : recorders_) {
      recorder.await_end();
      recorder.settle(status > 0 && status < status_of_signal);
      launched.recordings.push_back(recorder.recording());
    }
    return launched;
  }

 private:
  void handle_next() {
    std::vector<pollfd> waiting{{signals_.fd(), POLLIN, 0}};
    for (const Fd& listener : listeners_.sockets()) waiting.push_back({listener.get(), POLLIN, 0});
    const std::size_t first_live = waiting.size();
    std::vector<Recorder*> live;
    for (Recorder& recorder : recorders_) {
      if (recorder.recording().is_over()) continue;
      live.push_back(&recorder);
      waiting.push_back({recorder.fd(), POLLIN, 0});
    }
    ::poll(waiting.data(), waiting.size(), -1);
    for (std::size_t i = 0; i < live.size(); ++i) {
      if (waiting[first_live + i].revents != 0) live[i]->receive();
    }
    accept_jvms();
    if (const auto signal = signals_.take()) handle(*signal);
  }

  // A JVM that only says why it cannot be recorded may have ended by now.
  void accept_jvms() {
    for (const Fd& listener : listeners_.sockets()) {
      while (auto channel = accept_channel(listener)) {
        if (!is_ours(channel->peer())) continue;
        const int pid = channel->peer().pid;
        Recorder& recorder = recorders_.emplace_back(
            std::move(*channel), settings_, [this, pid] { return path_for(pid); }, observer_);
        if (wait_readable(recorder.fd(), Nanos{})) recorder.receive();
      }
    }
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
      raise_with_default_action(SIGTSTP);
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
  Listeners listeners_;
  pid_t child_ = 0;
  std::optional<int> wait_status_;
  std::list<Recorder> recorders_;
  std::set<std::string> paths_;
};

Variable options_variable_with(const std::string& option) {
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

}  // namespace

std::vector<Variable> variables_with(const std::string& option) {
  std::vector<Variable> variables{options_variable_with(option)};
  if (const std::string guard = guard_library(agent_path()); !guard.empty()) {
    const char* users_own = std::getenv("LD_PRELOAD");
    variables.push_back(
        {"LD_PRELOAD", users_own && *users_own ? users_own + (":" + guard) : guard});
  }
  return variables;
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
  check_output(settings, ::getpid());
  return Launch(settings, observer).run(command);
}

int pass_on(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  ::prctl(PR_SET_DUMPABLE, 0);  // A core file of ours would replace the command's.
  std::signal(signal, SIG_DFL);
  raise_with_default_action(signal);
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
