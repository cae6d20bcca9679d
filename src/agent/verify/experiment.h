// The agent's part of `jitsight verify`. The agent holds every change, and not the command, so it
// undoes them however the command ends.
#pragma once

#include "agent/core/client.h"
#include "agent/jvm/jvm.h"

namespace jitsight::agent {

// Takes the client, and serves it on a thread of its own. Throws if another is being served.
void start_experiment(Jvm& jvm, Client& client);

}  // namespace jitsight::agent
