// What can be told about a JVM before it starts, from its launcher's file.
#pragma once

#include <string>

namespace jitsight::control {

// Throws if `program`, found as the shell would, is a JDK's launcher for a JVM that cannot load the
// agent. Any other program passes, since the JVMs that it starts may be of another kind.
void check_launcher(const std::string& program);

// The library to name in a new JVM's options: the loader, or without one the agent itself.
std::string startup_library(const std::string& agent);

}  // namespace jitsight::control
