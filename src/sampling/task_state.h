// What /proc says of another thread of this process.
#pragma once

#include <optional>
#include <string_view>

#include "x86/registers.h"

namespace jitsight::sampling {

struct TaskState {
  bool is_asleep = false;           // In a system call.
  std::optional<x86::Frame> frame;  // Where it made that call, if the kernel tells. With no fp.
};

TaskState read_task_state(int tid);

// /proc/self/task/TID/syscall: "running", "-1 SP PC" outside a call, or "NUMBER ARGUMENT... SP PC".
TaskState parse_syscall_file(std::string_view text);

}  // namespace jitsight::sampling
