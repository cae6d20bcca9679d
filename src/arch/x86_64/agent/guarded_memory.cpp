#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "agent/signal/guarded_memory.h"

extern "C" {
jitsight::Memory::Word jitsight_guarded_load(std::uint64_t address) noexcept;
jitsight::Memory::Word jitsight_failed_load(std::uint64_t address) noexcept;
}

// The first instruction is the only one in the agent whose faults are claimed.
asm(R"(
  .pushsection .text
  .p2align 4
  .globl jitsight_guarded_load, jitsight_failed_load
  .hidden jitsight_guarded_load, jitsight_failed_load
  .type jitsight_guarded_load, @function
jitsight_guarded_load:
  .cfi_startproc
  mov (%rdi), %rax
  mov $1, %edx
  ret
jitsight_failed_load:
  xor %eax, %eax
  xor %edx, %edx
  ret
  .cfi_endproc
  .size jitsight_guarded_load, . - jitsight_guarded_load
  .popsection
)");

namespace jitsight::sampling {
namespace {

// For where a seccomp filter denies process_vm_readv. Once open, it stays so.
std::atomic<int> own_memory_file = -1;

int open_own_memory() noexcept {
  const int opened = int(::syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC));
  int earlier = -1;
  if (own_memory_file.compare_exchange_strong(earlier, opened)) return opened;
  ::syscall(SYS_close, opened);
  return earlier;
}

}  // namespace

Memory::Word GuardedMemory::aligned_word(Address address) const noexcept {
  return jitsight_guarded_load(address.value);
}

bool skip_guarded_load(const siginfo_t& info, ucontext_t& context) noexcept {
  greg_t& pc = context.uc_mcontext.gregs[REG_RIP];
  const bool sent_by_a_process = info.si_code <= 0;
  if (sent_by_a_process || pc != reinterpret_cast<greg_t>(&jitsight_guarded_load)) return false;
  pc = reinterpret_cast<greg_t>(&jitsight_failed_load);
  return true;
}

bool read_through_kernel(Address from, std::span<std::uint64_t> to) noexcept {
  const iovec local{to.data(), to.size_bytes()},
      remote{reinterpret_cast<void*>(from.value), to.size_bytes()};
  const auto size = long(to.size_bytes());
  int file = own_memory_file;
  if (file < 0) {
    // By thread id, since the process's first thread may have ended.
    const long count =
        ::syscall(SYS_process_vm_readv, ::syscall(SYS_gettid), &local, 1, &remote, 1, 0);
    if (count >= 0 || (errno != EPERM && errno != ENOSYS)) return count == size;
    file = open_own_memory();
  }
  return ::syscall(SYS_pread64, file, to.data(), size, from.value) == size;
}

Memory::Word KernelMemory::aligned_word(Address address) const noexcept {
  const Address begin{address.value / line_bytes * line_bytes};
  Line& line = lines_[address.value / line_bytes % lines_.size()];
  if (line.begin != begin) {
    if (!read_through_kernel(begin, line.words)) return {0, false};
    line.begin = begin;
  }
  return {line.words[(address - begin) / 8], true};
}

}  // namespace jitsight::sampling
