// Where `jitsight status` finds the state of this process's recording.
#pragma once

#include "base/agent_status.h"

namespace jitsight::agent {

// It takes one descriptor until it is withdrawn. Does nothing where there is none to be had.
void post_status(const AgentStatus& status);
void withdraw_status();

}  // namespace jitsight::agent
