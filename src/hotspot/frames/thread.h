// What a JavaThread says about its own stack.
#pragma once

#include <optional>

#include "arch/registers.h"
#include "hotspot/code/debug_info.h"

namespace jitsight::hotspot {

enum class ThreadState : std::uint8_t { none, java, native, vm, blocked };

// HotSpot: JavaThreadState, share/utilities/globalDefinitions.hpp.
constexpr std::int32_t thread_in_native = 4;

// A JavaThread has its anchor, one more word, and then its JNIEnv.
constexpr Offset anchor_to_jni_env = 32;

ThreadState thread_state(const Memory& memory, const Vm& vm, Address thread) noexcept;
AddressRange thread_stack(const Memory& memory, const Vm& vm, Address thread) noexcept;
std::optional<int> thread_tid(const Memory& memory, const Vm& vm, Address thread) noexcept;
std::optional<Address> thread_pthread(const Memory& memory, const Vm& vm, Address thread) noexcept;

// The last Java frame before a call into the JVM or native code, if the anchor is set.
std::optional<arch::Frame> read_anchor(const Memory& memory, const Vm& vm, Address anchor) noexcept;

// A compiled frame that is being replaced by interpreted ones. Until that is done the stack holds
// neither, but this record of it is whole (vframeArray, share/runtime/vframeArray.hpp).
class Deoptimization {
 public:
  static std::optional<Deoptimization> of(const Memory& memory, const Vm& vm,
                                          Address thread) noexcept;

  // Innermost first.
  std::optional<Scope> scope(const Memory& memory, const Vm& vm, int index) const noexcept;

  Address record;
  int scope_count;
  arch::Frame caller;
};

}  // namespace jitsight::hotspot
