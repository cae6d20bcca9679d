// A map of the template interpreter, whose code is made once and never changes.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/memory.h"

namespace jitsight::hotspot {

class VmStructs;

struct Codelet {
  AddressRange code;
  std::string name;
  bool enters_method = false;
  bool is_returned_to = false;  // Java calls return here, although no call instruction precedes.
  bool enters_monitor = false;
};

// Instructions at which fp is the caller's: before a frame is built, or after it is removed.
struct FramelessRange {
  AddressRange code;
  std::uint32_t codelet;
  bool entering;
};

struct Interpreter {
  static Interpreter scan(const Memory& memory, const VmStructs& structs);

  const FramelessRange* frameless_at(Address pc) const noexcept { return find(frameless, pc); }
  const Codelet* codelet_at(Address pc) const noexcept { return find(codelets, pc); }

  AddressRange code;
  std::vector<Codelet> codelets;
  std::vector<FramelessRange> frameless;

 private:
  template <typename T>
  static const T* find(const std::vector<T>& sorted, Address pc) noexcept {
    const auto found =
        std::ranges::partition_point(sorted, [&](const T& item) { return item.code.end <= pc; });
    return found != sorted.end() && found->code.contains(pc) ? &*found : nullptr;
  }
};

}  // namespace jitsight::hotspot
