// The counters that HotSpot shares through /tmp/hsperfdata_USER/PID.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jitsight::control {

struct PerfData {
  // The bytes are another process's, and may be anything.
  static std::optional<PerfData> parse(std::string_view bytes);

  bool started = false;  // The JVM has been created, and runs the application.
  std::string version, command;
  std::optional<bool> attach_enabled;
};

}  // namespace jitsight::control
