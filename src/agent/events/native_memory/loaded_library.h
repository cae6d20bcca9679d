// A loaded library's dynamic section. It is good only inside a callback of dl_iterate_phdr, which
// keeps the library from being unloaded.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

#include "base/address.h"

namespace jitsight::agent {

class LoadedLibrary {
 public:
  explicit LoadedLibrary(const dl_phdr_info& info);

  bool contains(Address address) const { return segment_of(address) != nullptr; }
  bool defines(std::string_view symbol) const;

  // A word that the dynamic linker fills with the address of a symbol.
  struct Slot {
    std::uint64_t* word;
    std::string_view symbol;
    bool is_for_calls;  // Then the library itself never changes it, and it may be bound lazily.
  };

  template <typename Use>
  void for_each_slot(Use use) const {
    for (const auto* table : {&relocations_, &call_relocations_}) {
      for (const Elf64_Rela& relocation : *table) {
        const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
        if (symbol.st_name == 0 || relocation.r_addend != 0 || relocation.r_offset % 8 != 0)
          continue;
        use(Slot{reinterpret_cast<std::uint64_t*>(info_.dlpi_addr + relocation.r_offset),
                 names_ + symbol.st_name, table == &call_relocations_});
      }
    }
  }

  // Does nothing if it no longer holds `old`. False if its page cannot be made writable.
  bool replace(const Slot& slot, Address old, Address value) const;

 private:
  const Elf64_Phdr* segment_of(Address address) const;

  const dl_phdr_info& info_;
  const Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
  const std::uint32_t *gnu_hash_ = nullptr, *hash_ = nullptr;
  std::span<const Elf64_Rela> relocations_, call_relocations_;
  AddressRange read_only_after_loading_;
};

}  // namespace jitsight::agent
