// How often the CPU limit of this process's cgroup has held it back.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitsight::agent {

class CpuLimit {
 public:
  struct Periods {
    std::uint64_t all = 0, throttled = 0;
  };

  CpuLimit();

  // Since construction, of the limit that has throttled most. Both are 0 if there is none.
  Periods periods();

 private:
  struct Group {
    std::string file;
    Periods last{};
  };

  std::vector<Group> groups_;
  Periods total_;
};

}  // namespace jitsight::agent
