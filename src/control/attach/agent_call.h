// Gets the agent on the line.
#pragma once

#include <optional>
#include <string>

#include "control/process/jvm.h"
#include "protocol/channel.h"

namespace jitsight::control {

// The libjitsight.so that belongs to this program.
std::string agent_path();

// "jitsight-" and random digits.
std::string unique_name();

std::optional<Channel> accept_channel(const Fd& listener);

struct AgentCall {
  Channel channel;
  Fd load_reply;  // Held open, so that the JVM does not write to a closed socket.
};

// Runs the agent in a live JVM, loading it if need be. `request` is an option such as "stop", or
// empty for a recording.
AgentCall call_agent(const Process& process, const Jvm& jvm, const std::string& request);

}  // namespace jitsight::control
