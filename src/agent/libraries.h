// Writes the libraries that stacks pass through, and the symbols of the places in them.
#pragma once

#include <map>
#include <optional>

#include "native/elf_symbols.h"
#include "native/kernel_symbols.h"
#include "recording/writer.h"
#include "sampling/ring.h"

namespace jitsight::agent {

class Libraries {
 public:
  explicit Libraries(recording::Writer& writer) : writer_(writer) {}

  void define(sampling::Bytes message);

  LibraryId note_place(std::uint32_t image, std::uint64_t offset);
  LibraryId note_kernel_place(std::uint64_t address);

  // Names the places noted since the last call. `in_a_hurry` leaves out the kernel's, unless its
  // symbols have been read already.
  void write_symbols(bool in_a_hurry);

  // Once there are too many, symbols are looked up and written again. True if so.
  bool forget_symbols_if_many();

 private:
  struct Library {
    bool names(std::uint64_t offset) const;

    LibraryId id{};
    native::ImageFile file;
    native::SymbolCache symbols;
    std::vector<std::uint64_t> unnamed;
    std::map<std::uint64_t, std::uint64_t> named;  // From end to start.
  };

  void write(Library& library, const native::Symbol& symbol);

  recording::Writer& writer_;
  std::map<std::uint32_t, Library> libraries_;
  Library kernel_;
  std::optional<native::KernelSymbols> kernel_symbols_;
  std::uint32_t last_id_ = 0;
};

}  // namespace jitsight::agent
