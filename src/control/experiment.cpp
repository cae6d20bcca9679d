#include "control/experiment.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "control/agent_call.h"
#include "control/attach.h"
#include "control/memory_file.h"
#include "control/obstacle.h"
#include "control/running_jvm.h"

namespace jitsight::control {
namespace {

constexpr std::chrono::milliseconds patience = std::chrono::seconds(60);

}  // namespace

Experiment::Experiment(const Process& process, Nanos longest_pause, Observer& observer)
    : pid_(process.pid()), longest_pause_(longest_pause), observer_(observer) {
  const Jvm jvm = await_attachable(process);
  signals_.emplace(ending_signals());
  AgentCall call = call_agent(process, jvm, "verify");
  read_attach_reply(call.load_reply, patience);
  channel_ = std::move(call.channel);
  await(Say::ready);
}

// Lists of methods are too long for a message, so they go through files.
std::vector<LoadedMethod> Experiment::loaded_methods() {
  const Fd file = file_in_memory("");
  order(Say::methods, file);
  ::lseek(file.get(), 0, SEEK_SET);
  const auto text = read_to_end(file.get(), std::size_t{1} << 30);
  if (!text) throw Error("cannot read the list of the JVM's methods: " + describe_errno());
  const std::vector<std::string_view> words = split(*text, '\0');
  std::vector<LoadedMethod> methods;
  for (std::size_t i = 0; i + 2 < words.size(); i += 3)
    methods.push_back(
        {std::string(words[i]), std::string(words[i + 1]), std::string(words[i + 2])});
  return methods;
}

void Experiment::prepare() { order(Say::prepare); }

void Experiment::uninline(const std::vector<LoadedMethod>& methods) {
  std::string text;
  for (const LoadedMethod& method : methods) text += method.holder + '\0' + method.name + '\0';
  order(Say::uninline, file_in_memory(text));
}

void Experiment::restore() {
  channel_->send(Say::stop);
  await(Say::finished);
}

void Experiment::order(Say kind, const Fd& file) {
  channel_->send(kind, format_duration(longest_pause_), file.get());
  await(Say::ready);
}

void Experiment::await(Say answer) {
  // Restoring is not to be interrupted.
  const int signals = answer == Say::finished ? -1 : signals_->fd();
  std::array<pollfd, 2> waiting{{{channel_->fd(), POLLIN, 0}, {signals, POLLIN, 0}}};
  while (::poll(waiting.data(), waiting.size(), int(patience.count())) != 0) {
    if (waiting[1].revents != 0) {
      const auto signal = signals_->take();
      if (signal && signal->ssi_signo != SIGPIPE) throw Interrupted();
    }
    if (waiting[0].revents == 0) continue;
    const auto message = channel_->receive(Nanos{});
    if (!message) throw Error(fmt::format("process {} ended during the experiment.", pid_));
    if (message->kind == Say::finished && answer == Say::ready) break;
    if (message->kind == answer) return;
    if (message->kind == Say::notice) observer_.notice(printable(message->text));
    if (message->kind == Say::error)
      throw Error(fmt::format("process {}: {}", pid_, printable(message->text)));
  }
  throw Error(fmt::format(
      "process {} and jitsight waited too long for each other. The agent restores the JVM by "
      "itself. Try again when the machine is less busy.",
      pid_));
}

}  // namespace jitsight::control
