#include "agent/signal/periodic_checks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/events/access/watches.h"
#include "agent/signal/fault_guard.h"
#include "agent/signal/handler.h"

namespace jitsight::sampling {

using namespace std::chrono_literals;

void run_periodic_checks(Sampler& sampler, Nanos time) noexcept {
  Nanos due = sampler.next_check.load(std::memory_order_relaxed);
  if (time < due || !sampler.next_check.compare_exchange_strong(due, time + 100ms)) return;
  sampler.sources.tables.begin_epoch();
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
