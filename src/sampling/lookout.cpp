#include "sampling/lookout.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampling/fault_guard.h"
#include "sampling/handler.h"
#include "sampling/watches.h"

namespace jitsight::sampling {

using namespace std::chrono_literals;

void look_out(Sampler& sampler, Nanos time) noexcept {
  Nanos due = sampler.next_look.load(std::memory_order_relaxed);
  if (time < due || !sampler.next_look.compare_exchange_strong(due, time + 100ms)) return;
  sampler.sources.tables.begin_era();
  sampler.may_fault = fault_guard_is_first();
  if (count_threads() != sampler.known_threads || (sampler.waste && sampler.waste->short_of_sets))
    sampler.sources.ring.wake();
}

std::size_t count_threads() noexcept {
  struct stat folder {};
  ::syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &folder, 0);
  return folder.st_nlink - 2;
}

}  // namespace jitsight::sampling
