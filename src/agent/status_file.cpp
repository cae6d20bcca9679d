#include "agent/status_file.h"

#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>

namespace jitsight::agent {
namespace {

std::mutex mutex;
int file = -1;  // No Fd, whose destructor would run at exit, while the agent's threads still do.

}  // namespace

void post_status(const AgentStatus& status) {
  const std::string text = status.to_text();
  const std::lock_guard lock(mutex);
  // glibc has had a function for it only since 2.27.
  if (file < 0) file = int(::syscall(SYS_memfd_create, status_file_name, MFD_CLOEXEC));
  if (file >= 0) std::ignore = ::pwrite(file, text.data(), text.size(), 0);
}

void withdraw_status() {
  const std::lock_guard lock(mutex);
  if (file >= 0) ::close(file);
  file = -1;
}

}  // namespace jitsight::agent
