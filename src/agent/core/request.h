// What the agent is asked to do by an option string, or by the command that the string names.
#pragma once

#include "agent/core/client.h"
#include "perfbridge/options.h"
#include "protocol/settings.h"

namespace jitsight::agent {

struct Request {
  // Empty if the string names a command that is no longer there. Throws on a bad option.
  static std::optional<Request> parse(std::string_view options);

  // Gets the settings and the file from the command, if there is one. False if it withdraws.
  bool await_settings();

  Client client;
  bool stop = false, verify = false;
  std::string stop_only;  // "perfmap" or "jitdump". Empty for everything.
  perfbridge::Options perf;
  bool records = true;
  Settings settings;
  Fd file;  // Empty: the agent creates it.
};

}  // namespace jitsight::agent
