// Divides the process's resident memory into its parts.
#pragma once

#include "agent/lifecycle/engine.h"
#include "recording/memory.h"

namespace jitsight::agent {

class Account {
 public:
  // Throws if the JVM is not understood.
  explicit Account(Recording& recording);

  // Its time is on the monotonic clock.
  recording::MemoryUse take(JNIEnv& jni);

 private:
  std::uint64_t direct_bytes(JNIEnv& jni) const;
  recording::MemoryUse claim_parts(const Memory& memory, std::uint64_t& shared_heap);

  Recording& recording_;
  const bool has_glibc_malloc_;
  const std::vector<std::string> cgroups_;
  AddressRange java_heap_;
  std::optional<std::vector<AddressRange>> gc_tables_;
};

}  // namespace jitsight::agent
