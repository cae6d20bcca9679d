// Whoever asked for something: the jitsight command, or a user who reads the JVM's standard error.
#pragma once

#include <optional>

#include "protocol/channel.h"

namespace jitsight::agent {

class Client {
 public:
  Client() = default;
  explicit Client(Channel channel) : channel_(std::move(channel)) {}

  // Empty if nobody listens there, or someone who has no say over this process.
  static std::optional<Client> connect(const std::string& address);

  // With no command to hear them, notices and errors go to standard error, and the rest nowhere.
  void send(MessageType kind, std::string_view text = {}) const;

  const std::optional<Channel>& channel() const { return channel_; }

 private:
  std::optional<Channel> channel_;
};

}  // namespace jitsight::agent
