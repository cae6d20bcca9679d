// Runs a command with perf_event_open denied, as container runtimes do by default. With
// --as-container it denies more, as Docker's profile does on an old kernel.
// Usage: deny_perf [--as-container] COMMAND...
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

constexpr unsigned first_call_of_linux_5 = 424;  // Then come clone3, openat2, pidfd_getfd and more.

}  // namespace

int main(int argc, char** argv) {
  const bool as_container = argc > 1 && std::string_view(argv[1]) == "--as-container";
  char** command = argv + (as_container ? 2 : 1);
  std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  const auto deny = [&](unsigned short comparison, unsigned call, unsigned error) {
    filter.push_back(BPF_JUMP(BPF_JMP | comparison | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error));
  };
  deny(BPF_JEQ, SYS_perf_event_open, EPERM);
  if (as_container) {
    deny(BPF_JGE, first_call_of_linux_5, ENOSYS);
    for (const unsigned call : {SYS_process_vm_readv, SYS_process_vm_writev, SYS_ptrace, SYS_setns,
                                SYS_unshare, SYS_mount, SYS_umount2, SYS_bpf, SYS_kcmp,
                                SYS_move_pages, SYS_get_mempolicy, SYS_mbind}) {
      deny(BPF_JEQ, call, EPERM);
    }
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program{.len = static_cast<unsigned short>(filter.size()),
                           .filter = filter.data()};
  if (*command && ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) {
    ::execvp(*command, command);
  }
  std::perror("deny_perf");
  return 127;
}
