// HotSpot's attach protocol (os/posix/attachListener_posix.cpp).
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "control/process/jvm.h"

namespace jitsight::control {

// Sends a command such as "load" or "jcmd", and returns the socket that the reply comes on.
Fd send_attach_command(const Process& process, std::string_view command,
                       const std::array<std::string, 3>& arguments);

// Reads until the JVM closes the socket, or `timeout` is over.
std::string read_attach_reply(const Fd& socket, Nanos timeout);

// What went wrong according to the reply to "load". Empty if the agent ran and returned 0.
std::optional<std::string> load_failure(std::string_view reply);

}  // namespace jitsight::control
