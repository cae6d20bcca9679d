// From an address in a compiled method to the methods that were inlined there. This is the only
// reading of the compiler's debug info, for stacks and for perf alike.
#pragma once

#include <optional>
#include <span>

#include "hotspot/code/code_cache.h"

namespace jitsight::hotspot {

struct Scope {
  Address method;
  std::int32_t bci;
};

// A record marks the END of the range that it describes (share/code/debugInfoRec.cpp).
struct DebugRecord {
  Address end;
  std::uint32_t scope = 0;  // 0: it names no method.
};

class DebugInfo {
 public:
  DebugInfo(const Memory& memory, const Vm& vm, const Blob& blob) noexcept;

  // The records in order, without the two sentinels.
  std::size_t size() const { return count_; }
  DebugRecord operator[](std::size_t index) const noexcept;

  // The record that covers the byte at `address`.
  std::optional<DebugRecord> covering(Address address) const noexcept;

  // Whether `pc` is a return address or a poll that the compiler has described.
  bool describes_exactly(Address pc) const noexcept;

  // Innermost first. Returns how many, or 0 if they cannot be read or do not fit.
  std::size_t read_scopes(DebugRecord record, std::span<Scope> scopes) const noexcept;

  std::optional<Scope> innermost_scope(DebugRecord record) const noexcept;

  // Every safepoint has one record and one oop map, so only further records show that the compiler
  // described the other instructions.
  bool has_records_between_safepoints() const noexcept;

 private:
  // Moves `record` on to the first caller that did not fit.
  std::size_t take_scopes(DebugRecord& record, std::span<Scope> scopes) const noexcept;

  const Memory& memory_;
  const Vm& vm_;
  Address header_, code_, first_;
  std::size_t count_ = 0;
};

}  // namespace jitsight::hotspot
