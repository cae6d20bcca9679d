// Runs a command, and records every JVM that it starts.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "control/record/recorder.h"

namespace jitsight::control {

// The command could not be run. `status` is what a shell exits with then.
struct NotRun : Error {
  NotRun(const std::string& message, int status) : Error(message), status(status) {}
  int status;
};

struct Launched {
  int wait_status = 0;
  std::vector<Recording> recordings;  // In the order in which the JVMs started.
};

// Returns when the command has ended, and so has the recording of any JVM that outlives it.
Launched record_command(const std::vector<std::string>& command, const Settings& settings,
                        Observer& observer);

// The exit status that passes `wait_status` on. If a signal ended the command, it ends us too.
int pass_on(int wait_status);

// The JVM option that loads the agent, quoted for JAVA_TOOL_OPTIONS.
std::string agent_option(const std::string& agent, const std::string& address);
std::string agent_option_with(const std::string& agent, const std::string& options);

struct Variable {
  const char* name;
  std::string value;
};

// The environment that gives every JVM `option` beside the user's own, unless that would stop it.
std::vector<Variable> variables_with(const std::string& option);

// Calls `in_child` between fork and exec. Throws NotRun.
pid_t spawn(std::vector<std::string> command, const std::function<void()>& in_child);

}  // namespace jitsight::control
