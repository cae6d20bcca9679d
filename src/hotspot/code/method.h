// Reads a Method. It is certainly alive only while it is on the stack of the thread that reads it.
#pragma once

#include <optional>
#include <span>

#include "hotspot/layout/compressed_ints.h"
#include "hotspot/layout/vm.h"

namespace jitsight::hotspot {

struct MethodView {
  // Empty if `method` does not lead to a named method of a named class.
  static std::optional<MethodView> read(const Memory& memory, const Vm& vm,
                                        Address method) noexcept;

  // The Symbol of the source file's name, or 0.
  Address source_file(const Memory& memory, const Vm& vm) const noexcept;

  Address const_method, pool, holder;
  Address holder_name, name, descriptor;  // Symbols.
  AddressRange bytecodes;

  // Differs from that of any method that takes this one's memory after its class is unloaded.
  std::uint64_t fingerprint;
};

// Returns how many bytes were copied, or nothing if they cannot be read or do not fit.
std::optional<std::size_t> copy_symbol(const Memory& memory, const Vm& vm, Address symbol,
                                       std::span<std::uint8_t> to) noexcept;

struct Line {
  std::uint16_t bci, line;
};

// The line table, in the order of the class file.
class LineReader {
 public:
  LineReader(const Memory& memory, const Vm& vm, const MethodView& method) noexcept;

  std::optional<Line> next() noexcept;

 private:
  CompressedInts stream_;
  Line last_{0, 0};
  bool more_;
};

}  // namespace jitsight::hotspot
