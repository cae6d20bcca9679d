#include "agent/core/client.h"

#include <unistd.h>

#include "base/text.h"

namespace jitsight::agent {
namespace {

bool is_ancestor(int pid) {
  for (int ancestor = ::getppid(); ancestor > 0;) {
    if (ancestor == pid) return true;
    const auto status = read_file("/proc/" + std::to_string(ancestor) + "/status").value_or("");
    ancestor = parse_integer<int>(status_field(status, "PPid")).value_or(0);
  }
  return false;
}

}  // namespace

std::optional<Client> Client::connect(const std::string& address) {
  auto channel = Channel::connect(address);
  if (!channel && address.starts_with('@')) {
    channel = Channel::connect(path_for_abstract(address));
    if (!channel && !address.ends_with(network_namespace_suffix())) {
      Client().send(
          MessageType::notice,
          "process " + std::to_string(::getpid()) +
              " runs on, unrecorded: it shares neither the network namespace nor the /tmp "
              "of the jitsight command. Attach with 'jitsight record -p'.");
    }
  }
  if (!channel) return std::nullopt;
  // The address outlives the command in the environment of a daemon, and anyone may then take it.
  // A path is different: only those who may attach can name one.
  const ucred peer = channel->peer();
  if (address.starts_with('@') && peer.uid != 0 && peer.uid != ::geteuid() &&
      !is_ancestor(peer.pid)) {
    return std::nullopt;
  }
  return Client(std::move(*channel));
}

void Client::send(MessageType kind, std::string_view text) const {
  if (channel_) {
    channel_->send(kind, text);
  } else if (kind == MessageType::notice || kind == MessageType::error) {
    write_all(STDERR_FILENO, "jitsight: " + std::string(text) + "\n");
  }
}

}  // namespace jitsight::agent
