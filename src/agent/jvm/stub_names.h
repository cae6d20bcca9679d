#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "base/address.h"

namespace jitsight::agent {

// The names of stubs that share a blob, which only JVMTI tells.
class StubNames {
 public:
  struct Stub {
    AddressRange code;
    std::string name;
  };

  void add(std::string_view name, AddressRange code);

  // The stub's own name if there is one, and otherwise the blob's.
  std::string name_at(Address pc, std::string_view blob_name) const;

  // Those that came when the table was full. They go by their blob's name.
  std::uint64_t left_out() const { return left_out_; }

  template <typename Use>
  void for_each(Use use) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [end, stub] : by_end_) use(stub);
  }

 private:
  mutable std::mutex mutex_;
  std::map<Address, Stub> by_end_;
  std::atomic<std::uint64_t> left_out_ = 0;
};

}  // namespace jitsight::agent
