// What the JIT compilers have made, and whether they are at work.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "agent/jvm/jvm.h"
#include "base/time.h"

namespace jitsight::agent {

// As the JVM spells them. The name stands for all overloads.
struct MethodName {
  std::string holder, name;

  bool operator<(const MethodName& other) const {
    return std::tie(holder, name) < std::tie(other.holder, other.name);
  }
};

struct CompiledMethod {
  MethodName method;
  std::uint32_t compile_id;
  std::size_t records;
  bool has_records_between_safepoints;
};

struct CompiledCode {
  static CompiledCode list(const Jvm& jvm);

  std::vector<CompiledMethod> in_use;
  std::uint32_t last_compile_id = 0;
  double share_of_cache = 0;  // Taken by code of any kind.
};

// A compilation that began before a change may end after it, and know nothing of it.
void await_present_compilations();

// Returns when the compilers have been nearly idle for a while, or as soon as `give_up` says so.
// False if they are still busy after `max_settling_time`.
bool await_idle_compilers(const Jvm& jvm, const std::function<bool()>& give_up);

constexpr std::chrono::seconds max_settling_time{10};

}  // namespace jitsight::agent
