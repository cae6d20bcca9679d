#include "sampling/task_state.h"

#include <unistd.h>

#include <array>

#include "base/file.h"
#include "base/text.h"

namespace jitsight::sampling {

TaskState parse_syscall_file(std::string_view text) {
  constexpr std::size_t words_in_call = 9;
  const auto words = split(trim(text), ' ');
  if (words.size() != words_in_call) return {};
  const auto address = [](std::string_view word) {
    return word.starts_with("0x") ? parse_integer<std::uint64_t>(word.substr(2), 16) : std::nullopt;
  };
  const auto sp = address(words[7]), pc = address(words[8]);
  if (!sp || !pc) return {};
  return {true, x86::Frame{.pc = {*pc}, .sp = {*sp}, .fp = {}}};
}

TaskState read_task_state(int tid) {
  std::array<char, 256> buffer;
  const auto read_start = [&](const char* name) {
    const Fd file = open_to_read("/proc/self/task/" + std::to_string(tid) + "/" + name);
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    return std::string_view(buffer.data(), std::max<ssize_t>(count, 0));
  };
  if (const auto call = read_start("syscall"); !call.empty()) return parse_syscall_file(call);
  // That file is root's in a process that has changed its user or has file capabilities. In this
  // one the state follows the name, which is in brackets and may hold anything.
  const std::string_view stat = read_start("stat"), rest = stat.substr(stat.rfind(')') + 1);
  return {rest.starts_with(" S") || rest.starts_with(" D"), std::nullopt};
}

}  // namespace jitsight::sampling
