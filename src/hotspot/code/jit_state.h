// What the JVM has noted about compiling a method, and how full its code cache has been.
#pragma once

#include <string>
#include <vector>

#include "hotspot/layout/vm.h"

namespace jitsight::hotspot {

struct JitState {
  bool refused_by_c1 = false, refused_by_c2 = false, refused_for_osr = false;
  std::string trap_reason{};  // The commonest. Empty from JDK 27 on.
  std::uint32_t traps = 0;
};

class JitStates {
 public:
  // Throws if the JVM does not export what this needs.
  JitStates(const Vm& vm, const VmStructs& structs);

  JitState of(const Memory& memory, Address method) const;

 private:
  Offset flags_;
  int first_flag_;
  Offset method_data_ = 0, trap_counts_ = 0;
  std::vector<std::string> trap_reasons_;
};

// In bytes, of the heaps that hold compiled methods.
struct CodeCacheUse {
  std::uint64_t peak = 0, limit = 0;
};
CodeCacheUse code_cache_use(const Memory& memory, const Vm& vm);

}  // namespace jitsight::hotspot
