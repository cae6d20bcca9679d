// Writes the libraries that stacks pass through, and the symbols of the places in them.
#pragma once

#include <map>
#include <optional>

#include "agent/signal/ring.h"
#include "native/elf_symbols.h"
#include "recording/writer.h"

namespace jitsight::agent {

class Libraries {
 public:
  explicit Libraries(recording::Writer& writer) : writer_(writer) {}

  void define(sampling::Bytes message);

  LibraryId note_place(std::uint32_t image, std::uint64_t offset);
  LibraryId note_kernel_place(std::uint64_t address);

  // `frames` is leaf first.
  void note_sample(std::span<const sampling::FrameWord> frames, std::uint64_t weight);

  // Names the places noted since the last call, and the kernel's now and then.
  void write_symbols(bool ends_file);

  // Once there are too many, symbols are looked up and written again. True if so.
  bool forget_symbols_if_many();

 private:
  static constexpr Nanos kernel_pause = std::chrono::minutes(1);

  struct Library {
    bool names(std::uint64_t offset) const;

    LibraryId id{};
    native::ImageFile file;
    native::SymbolCache symbols;
    std::vector<std::uint64_t> unnamed;
    std::map<std::uint64_t, std::uint64_t> named;  // From end to start.
  };

  void write(Library& library, const native::Symbol& symbol);
  void write_kernel_symbols();

  recording::Writer& writer_;
  std::map<std::uint32_t, Library> libraries_;
  Library kernel_;
  Nanos kernel_due_ = now() + kernel_pause;
  std::uint64_t samples_ = 0, unnamed_kernel_samples_ = 0;
  std::uint32_t last_id_ = 0;
};

}  // namespace jitsight::agent
