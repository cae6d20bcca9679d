// What /proc says of another thread of this process.
#pragma once

#include <optional>
#include <string_view>

#include "arch/registers.h"
#include "base/time.h"

namespace jitsight::sampling {

struct TaskState {
  bool is_asleep = false;            // In a system call.
  std::optional<arch::Frame> frame;  // Where it made that call, if the kernel tells. With no fp.
  bool is_stalled = false;           // Asleep outside a call, as in a page fault.
  bool is_starved =
      false;  // Runnable, and has hardly run for a whole tick. /proc does not say that.
};

TaskState read_task_state(int tid);

// All the time that it has waited for a CPU, up to when it last got one. 0 if that is not counted.
Nanos read_run_delay(int tid);

// /proc/self/task/TID/syscall: "running", "-1 SP PC" outside a call, or "NUMBER ARGUMENT... SP PC".
TaskState parse_syscall_file(std::string_view text);

}  // namespace jitsight::sampling
