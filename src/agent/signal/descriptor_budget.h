#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "base/file.h"

namespace jitsight::sampling {

// The agent holds at most 256 descriptors, and at most a tenth of those that were free.
class DescriptorBudget {
 public:
  DescriptorBudget() {
    constexpr long most = 256, for_files_and_sockets = 6;
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    const long free = long(std::min<rlim_t>(limit.rlim_cur, 1 << 30)) -
                      std::ssize(numbered_entries("/proc/self/fd"));
    left_ = std::min(most, free / 10) - for_files_and_sockets;
  }

  // All are safe in a signal handler. `keep` is how many must be left for others.
  bool take(long count, long keep = 0) noexcept {
    if ((left_ -= count) >= keep) return true;
    left_ += count;
    return false;
  }
  void give_back() noexcept { ++left_; }

  long left() const noexcept { return left_; }

 private:
  std::atomic<long> left_;
};

}  // namespace jitsight::sampling
