#include "control/perf/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"
#include "control/attach/agent_call.h"
#include "control/attach/attach.h"
#include "control/attach/obstacle.h"
#include "control/process/file_view.h"
#include "control/process/signals.h"
#include "control/record/running_jvm.h"
#include "perfbridge/perf_map.h"

namespace jitsight::control {
namespace {

using perfbridge::create_map_file, perfbridge::map_path;

constexpr std::chrono::seconds timeout{60};
constexpr int max_messages = 32;  // An agent sends a handful. What poses as one may never stop.

// perf looks in a container's /tmp while the process lives, and in its own /tmp after that
// (dso__find_perf_map). Every perf accepts a map that belongs to root or to its own user.
void send_maps(const Channel& channel, const Process& process, const Jvm& jvm) {
  const std::string outer = map_path(jvm.pid), inner = map_path(jvm.status.inner_pid);
  channel.send(MessageType::path, outer, create_map_file(outer, outer).get());
  const FileView files(process);
  if (files.shares("/tmp")) return;
  const std::string shown_as = fmt::format("/proc/{}/root{}", jvm.pid, inner);
  const Fd file = files.helper().open([&] {
    const Fd its_tmp = files.find("/tmp");
    return create_map_file(path_of(its_tmp) + "/" + std::string(base_name(inner)), shown_as);
  });
  if (file) channel.send(MessageType::path, shown_as, file.get());
}

void send_orders(const Channel& channel, const Process& process, const Jvm& jvm,
                 const perfbridge::Options& options) {
  if (options.map) {
    send_maps(channel, process, jvm);
  } else {
    for (const std::string& folder : {options.directory, options.source_root}) {
      channel.send(MessageType::path,
                   folder.empty() ? "" : std::filesystem::absolute(folder).string());
    }
  }
  channel.send(MessageType::start);
}

}  // namespace

std::string to_option_string(const perfbridge::Options& options) {
  std::string text = options.map ? "perfmap," + options.naming.to_string() : "jitdump";
  text += ",verbose=" + std::to_string(raw(options.verbosity));
  if (options.duration) text += ",duration=" + format_duration(*options.duration);
  if (options.for_call_graphs) text += ",callgraphs";
  return text;
}

std::string outer_path(int pid, const std::string& path) {
  const std::string through_root = fmt::format("/proc/{}/root{}", pid, path);
  const bool is_elsewhere =
      ::access(through_root.c_str(), F_OK) == 0 && !is_same_file(path, through_root);
  return is_elsewhere ? through_root : path;
}

PerfFile request_perf_file(const Process& process, const perfbridge::Options& options) {
  Jvm jvm = await_attachable(process);
  // A map that was started inside a container has no copy out here.
  if (options.map && jvm.keeps_map && ::access(map_path(jvm.pid).c_str(), F_OK) != 0) {
    stop_agent(process, "perfmap");
  }
  const Signals signals(ending_signals());
  const AgentCall call = call_agent(process, jvm, to_option_string(options));
  PerfFile file;
  for (int count = 0; count < max_messages; ++count) {
    const auto message = call.channel.receive(timeout);
    if (!message) break;
    const MessageType kind = message->kind;
    if (kind == MessageType::ready) send_orders(call.channel, process, jvm, options);
    if (kind == MessageType::notice || kind == MessageType::caveat)
      file.notices.push_back(printable(message->text));
    if (kind == MessageType::error) {
      throw Error(fmt::format("process {}: {}", jvm.pid, printable(message->text)));
    }
    if (kind == MessageType::started || kind == MessageType::kept ||
        kind == MessageType::finished) {
      read_attach_reply(call.load_reply, timeout);
      file.path = options.map ? map_path(jvm.pid) : outer_path(jvm.pid, message->text);
      file.is_live = kind != MessageType::finished;
      file.was_running = kind == MessageType::kept;
      return file;
    }
  }
  throw Error(fmt::format(
      "process {} ended, or did not answer. 'jitsight ps' shows whether it writes the file.",
      jvm.pid));
}

}  // namespace jitsight::control
