#include "agent/core/status_file.h"

#include <linux/memfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>

#include "base/error.h"
#include "base/file.h"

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

JobMark::JobMark(const char* name) {
  const Fd empty(int(::syscall(SYS_memfd_create, name, MFD_CLOEXEC)));
  page_ = empty ? ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, empty.get(), 0) : MAP_FAILED;
  if (page_ != MAP_FAILED) return;
  throw Error("the JVM cannot make a file in memory (" + describe_errno() +
              "). Raise its 'ulimit -n', or allow it memfd_create.");
}

JobMark::~JobMark() { ::munmap(page_, 1); }

}  // namespace jitsight::agent
