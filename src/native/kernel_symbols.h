#pragma once

#include <deque>
#include <optional>
#include <string>

#include "native/symbol.h"

namespace jitsight::native {

// The kernel's functions, from /proc/kallsyms. Producing that file takes the kernel tens of
// milliseconds, so it is read once and kept, tightly packed.
class KernelSymbols {
 public:
  // Stays empty where the kernel hides its addresses.
  explicit KernelSymbols(const std::string& path = "/proc/kallsyms");

  std::optional<Symbol> find(std::uint64_t address) const;

 private:
  // Kernel code and modules lie in the top 2 GiB, so the low half of an address is enough.
  struct Entry {
    std::uint32_t address, name;
  };

  void add(std::string_view line);

  std::deque<Entry> entries_;
  std::deque<char> names_{'\0'};
};

}  // namespace jitsight::native
