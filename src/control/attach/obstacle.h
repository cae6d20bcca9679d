// Decides whether a process may be attached to. A mistake here kills it: that is what SIGQUIT does
// to a process that does not expect it.
#pragma once

#include <optional>
#include <string>

#include "control/process/jvm.h"

namespace jitsight::control {

struct Obstacle {
  std::string label;    // A word or two, for a table.
  std::string message;  // The cause and the remedy.
  Nanos passes_by{};    // Until the process is this old, it may go away by itself.
};

// `our_uid` is the effective user who wants to attach.
std::optional<Obstacle> obstacle_to_attach(const Jvm& jvm, uid_t our_uid);

// Inspects the process until nothing stands in the way. Throws if something does for good.
Jvm await_attachable(const Process& process);

}  // namespace jitsight::control
