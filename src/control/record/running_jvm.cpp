#include "control/record/running_jvm.h"

#include <fmt/core.h>
#include <poll.h>

#include "base/error.h"
#include "base/text.h"
#include "control/attach/agent_call.h"
#include "control/attach/attach.h"
#include "control/attach/obstacle.h"
#include "control/process/background.h"
#include "control/process/signals.h"

namespace jitsight::control {
namespace {

constexpr std::chrono::seconds timeout{30};
constexpr int max_messages = 32;  // An agent sends a handful. What poses as one may never stop.

void follow(Recorder& recorder, const Signals& signals) {
  while (!recorder.recording().is_over()) {
    std::array<pollfd, 2> waiting{{{recorder.fd(), POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
    ::poll(waiting.data(), waiting.size(), -1);
    if (waiting[0].revents != 0) recorder.receive();
    if (const auto signal = signals.take(); signal && signal->ssi_signo != SIGPIPE) {
      recorder.request_stop();
      recorder.await_end();
    }
  }
}

}  // namespace

std::vector<int> ending_signals() {
  std::vector<int> signals{SIGINT, SIGTERM, SIGPIPE};
  if (!is_ignored(SIGHUP)) signals.push_back(SIGHUP);
  return signals;
}

Recording record_running(const Process& process, const Settings& settings, Observer& observer) {
  const std::string path = expand_file_pattern(settings.file, process.pid());
  check_output(settings, process.pid());
  const Jvm jvm = await_attachable(process);
  const Signals signals(ending_signals());
  AgentCall call = call_agent(process, jvm, "");
  Recorder recorder(
      std::move(call.channel), settings, [&] { return path; }, observer);
  // Compiling again takes seconds, in which Ctrl-C has to work.
  if (settings.detach || !settings.recompile) recorder.await_start();
  if (!settings.detach) follow(recorder, signals);
  if (recorder.recording().stage == Stage::running) read_attach_reply(call.load_reply, timeout);
  recorder.settle(false);
  if (recorder.recording().stage == Stage::running && settings.limits.rotate) {
    // Someone has to make the next files.
    run_in_background([&] { follow(recorder, signals); });
  }
  return recorder.recording();
}

Stopped stop_agent(const Process& process, const std::string& only) {
  const Jvm jvm = await_attachable(process);
  if (!jvm.recording && !jvm.keeps_map && !jvm.keeps_dump) {
    if (!only.empty()) return {};
    throw Error(fmt::format("process {} is not being recorded. 'jitsight ps' shows which JVMs are.",
                            jvm.pid));
  }
  const Signals signals(ending_signals());
  const AgentCall call = call_agent(process, jvm, only.empty() ? "stop" : "stop=" + only);
  Stopped stopped;
  const Nanos deadline = now() + timeout;
  for (int count = 0; count < max_messages; ++count) {
    const auto message = call.channel.receive(deadline - now());
    if (!message) break;
    if (message->kind == MessageType::closed) stopped.perf_files.push_back(message->text);
    if (message->kind == MessageType::caveat) stopped.caveats.push_back(message->text);
    if (message->kind == MessageType::notice) stopped.problems.push_back(message->text);
    if (message->kind == MessageType::finished) {
      stopped.recording = message->text;
      return stopped;
    }
    if (message->kind == MessageType::error) {
      throw Error(fmt::format("process {}: {}", jvm.pid, printable(message->text)));
    }
  }
  throw Error(fmt::format(
      "process {} did not confirm the stop. 'jitsight ps' shows whether it still records.",
      jvm.pid));
}

}  // namespace jitsight::control
