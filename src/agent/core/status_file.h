// Where `jitsight status` finds the state of this process's recording.
#pragma once

#include "protocol/agent_status.h"

namespace jitsight::agent {

// It takes one descriptor until it is withdrawn. Does nothing where there is none free.
void post_status(const AgentStatus& status);
void withdraw_status();

// Shows commands that a job runs, for as long as it exists. It holds no descriptor.
class JobMark {
 public:
  explicit JobMark(const char* name);  // Throws if it cannot be made.
  JobMark(const JobMark&) = delete;
  ~JobMark();

 private:
  void* page_;
};

}  // namespace jitsight::agent
