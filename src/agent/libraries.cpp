#include "agent/libraries.h"

#include "base/text.h"
#include "native/elf_symbols.h"

namespace jitsight::agent {

using recording::LibraryKind;

bool Libraries::Library::names(std::uint64_t offset) const {
  const auto found = named.upper_bound(offset);
  return found != named.end() && found->second <= offset;
}

Libraries::Libraries(native::Images& images, recording::Writer& writer)
    : images_(images), scanner_(images), writer_(writer) {
  scan();
}

LibraryId Libraries::note_place(std::uint32_t image, std::uint64_t offset) {
  Library& library = libraries_[image];
  if (library.id == LibraryId{}) {
    library.id = LibraryId{++last_id_};
    const native::ImageFile& file = scanner_.file(image);
    const auto kind = base_name(file.path) == "libjvm.so" ? LibraryKind::vm : LibraryKind::native;
    writer_.add(recording::Library{library.id, kind, file.path, file.build_id});
  }
  if (!library.names(offset)) library.unnamed.push_back(offset);
  return library.id;
}

LibraryId Libraries::note_kernel_place(std::uint64_t address) {
  if (kernel_.id == LibraryId{}) {
    kernel_.id = LibraryId{++last_id_};
    writer_.add(recording::Library{kernel_.id, LibraryKind::kernel, "kernel", ""});
  }
  if (!kernel_.names(address)) kernel_.unnamed.push_back(address);
  return kernel_.id;
}

void Libraries::write(Library& library, const native::Symbol& symbol) {
  if (!library.named.emplace(symbol.offset + symbol.size, symbol.offset).second) return;
  writer_.add(recording::Symbol{library.id, symbol.offset, symbol.size, symbol.name});
}

void Libraries::write_symbols(bool in_a_hurry) {
  for (auto& [image, library] : libraries_) {
    if (library.unnamed.empty()) continue;
    std::ranges::sort(library.unnamed);
    for (const auto& symbol :
         native::find_symbols(images_[image], scanner_.file(image), library.unnamed)) {
      write(library, symbol);
    }
    library.unnamed.clear();
  }

  if (kernel_.unnamed.empty() || (in_a_hurry && !kernel_symbols_)) return;
  if (!kernel_symbols_) kernel_symbols_.emplace();
  for (const std::uint64_t address : std::exchange(kernel_.unnamed, {})) {
    if (const auto symbol = kernel_symbols_->find(address)) write(kernel_, *symbol);
  }
}

}  // namespace jitsight::agent
