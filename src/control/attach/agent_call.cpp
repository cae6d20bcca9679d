#include "control/attach/agent_call.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "control/attach/agent_offer.h"
#include "control/attach/attach.h"
#include "control/process/file_view.h"

namespace jitsight::control {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds timeout = 30s;

// A second copy of the agent would compete with the first for signals. If the first one's file has
// gone, its soname still finds it.
std::string loaded_agent_name(const Jvm& jvm) {
  return jvm.agent.ends_with(deleted_mark) ? std::string(agent_file_name) : jvm.agent;
}

// SELinux lets a container connect only to a socket with its own label. Empty without SELinux.
std::string selinux_label_of(const Process& process) {
  if (!open_to_read("/sys/fs/selinux/enforce")) return "";
  return read_file(process.path("attr/current")).value_or("");
}

// As setsockcreatecon does. An empty label is the default one again.
void label_next_socket(const std::string& label) {
  const Fd file(::open("/proc/thread-self/attr/sockcreate", O_WRONLY | O_CLOEXEC));
  if (file) std::ignore = ::write(file.get(), label.data(), label.size());
}

Channel await_agent(const Jvm& jvm, const Fd& listener, const Fd& reply) {
  std::array<pollfd, 2> waiting{{{listener.get(), POLLIN, 0}, {reply.get(), POLLIN, 0}}};
  const Nanos deadline = now() + timeout;
  while (now() < deadline && ::poll(waiting.data(), waiting.size(), int(timeout.count())) > 0) {
    if (auto channel = accept_channel(listener)) {
      if (channel->peer().pid == jvm.pid) return std::move(*channel);
    } else if (waiting[1].revents != 0) {
      const auto failure = load_failure(read_attach_reply(reply, timeout));
      throw Error(
          fmt::format("process {} did not run the agent: {}. Start it under 'jitsight record -- "
                      "COMMAND' instead.",
                      jvm.pid, failure.value_or("the library loaded, but said nothing")));
    }
  }
  throw Error(
      fmt::format("process {} did not load the agent in {}. Try again when it is less busy.",
                  jvm.pid, format_duration(timeout)));
}

}  // namespace

std::string agent_path() {
  namespace fs = std::filesystem;
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  const fs::path path = prefix / "lib" / agent_file_name;
  if (!open_to_read(path)) {
    throw Error(
        fmt::format("cannot read the agent, {}: {}. Keep jitsight's bin and lib folders "
                    "side by side.",
                    in_quotes(path.string()), describe_errno()));
  }
  return fs::canonical(path);
}

std::string unique_name() {
  std::random_device random;
  return fmt::format("jitsight-{:08x}{:08x}", random(), random());
}

std::optional<Channel> accept_channel(const Fd& listener) {
  Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) return std::nullopt;
  return Channel(std::move(socket));
}

AgentCall call_agent(const Process& process, const Jvm& jvm, const std::string& request) {
  const FileView files(process);
  std::optional<AgentOffer> offer;
  const std::string library =
      jvm.agent.empty() ? offer.emplace(process, files).path() : loaded_agent_name(jvm);

  // A path, because an abstract name does not reach into another network namespace.
  const TemporaryName socket(files, "/tmp", "." + unique_name());
  const std::string label = selinux_label_of(process);
  const Fd listener = files.helper().open([&] {
    label_next_socket(label);
    Fd made = Channel::listen(socket.our_path());
    label_next_socket("");
    return made;
  });
  if (!listener) {
    throw Error(fmt::format("cannot listen in the /tmp of process {}: {}. Try again later.",
                            jvm.pid, describe_errno()));
  }
  const std::string options =
      request + (request.empty() ? "" : ",") + "control=" + socket.its_path();
  Fd reply = send_attach_command(process, "load", {library, "true", options});
  return {await_agent(jvm, listener, reply), std::move(reply)};
}

}  // namespace jitsight::control
