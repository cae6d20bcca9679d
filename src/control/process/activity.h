// What jitsight's agent is doing in a JVM. It is read from /proc: the JVM takes no part in it.
#pragma once

#include "control/process/jvm.h"
#include "protocol/agent_status.h"

namespace jitsight::control {

struct Activity {
  // Of the running recording, or of the last if that failed with nobody to tell. Empty too where
  // the agent could not post it.
  std::optional<AgentStatus> status;

  // As the JVM sees them. Empty if it has none open.
  std::string map_file, dump_file;
};

Activity read_activity(const Process& process);

}  // namespace jitsight::control
