#include "agent/events/wall/task_state.h"

#include <unistd.h>

#include <array>

#include "base/file.h"
#include "base/text.h"

namespace jitsight::sampling {
namespace {

using Buffer = std::array<char, 256>;

std::string_view read_start(int tid, const char* name, Buffer& buffer) {
  const Fd file = open_to_read("/proc/self/task/" + std::to_string(tid) + "/" + name);
  const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
  return {buffer.data(), std::size_t(std::max<ssize_t>(count, 0))};
}

}  // namespace

// The second of three numbers. Linux: Documentation/scheduler/sched-stats.rst.
Nanos read_run_delay(int tid) {
  Buffer buffer;
  const auto words = split(read_start(tid, "schedstat", buffer), ' ');
  return Nanos(words.size() < 2 ? 0 : parse_integer<std::int64_t>(words[1]).value_or(0));
}

TaskState parse_syscall_file(std::string_view text) {
  constexpr std::size_t words_in_call = 9;
  const auto words = split(trim(text), ' ');
  if (words.size() != words_in_call) return {false, std::nullopt, text.starts_with("-1 ")};
  const auto address = [](std::string_view word) {
    return word.starts_with("0x") ? parse_integer<std::uint64_t>(word.substr(2), 16) : std::nullopt;
  };
  const auto sp = address(words[7]), pc = address(words[8]);
  if (!sp || !pc) return {};
  return {true, arch::Frame{.pc = {*pc}, .sp = {*sp}, .fp = {}}};
}

TaskState read_task_state(int tid) {
  Buffer buffer;
  if (const auto call = read_start(tid, "syscall", buffer); !call.empty())
    return parse_syscall_file(call);
  // That file is root's in a process that has changed its user or has file capabilities. In this
  // one the state follows the name, which is in brackets and may hold anything.
  const std::string_view stat = read_start(tid, "stat", buffer),
                         rest = stat.substr(stat.rfind(')') + 1);
  return {rest.starts_with(" S") || rest.starts_with(" D"), std::nullopt};
}

}  // namespace jitsight::sampling
