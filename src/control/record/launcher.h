// What can be told about a JVM before it starts, from its launcher's file.
#pragma once

#include <string>

namespace jitsight::control {

// Why `program`, found as the shell would, cannot load the agent, if it is a JDK's launcher for
// such a JVM. Empty for any other program, since the JVMs that it starts may be of another kind.
std::string why_launcher_is_unfit(const std::string& program);

// The library to preload into a command, which keeps its JVMs from loading an agent that would stop
// them. Empty if it is missing, or LD_PRELOAD cannot name it.
std::string guard_library(const std::string& agent);

// The library to name in a new JVM's options: the loader, or without one the agent itself.
std::string startup_library(const std::string& agent);

}  // namespace jitsight::control
