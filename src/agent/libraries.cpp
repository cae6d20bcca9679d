#include "agent/libraries.h"

#include "base/text.h"

namespace jitsight::agent {

using recording::LibraryKind;

bool Libraries::Library::names(std::uint64_t offset) const {
  const auto found = named.upper_bound(offset);
  return found != named.end() && found->second <= offset;
}

void Libraries::define(sampling::Bytes message) {
  const auto head = sampling::take<sampling::ImageMessage>(message);
  const std::string_view rest = sampling::as_text(message);
  // The linker lists the program itself with no name.
  const std::string path = head.path_length > 0 ? std::string(rest.substr(0, head.path_length))
                                                : read_link("/proc/self/exe");
  Library& library = libraries_[head.index];
  library.id = LibraryId{++last_id_};
  library.file = {path, native::find_build_id(rest.substr(head.path_length)), head.base};
  const auto kind = base_name(path) == "libjvm.so" ? LibraryKind::vm : LibraryKind::native;
  writer_.add(recording::Library{library.id, kind, path, library.file.build_id});
}

LibraryId Libraries::note_place(std::uint32_t image, std::uint64_t offset) {
  Library& library = libraries_[image];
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

bool Libraries::forget_symbols_if_many() {
  constexpr std::size_t most_symbols = 20'000;
  std::size_t count = kernel_.named.size();
  for (const auto& [image, library] : libraries_) count += library.named.size();
  if (count <= most_symbols) return false;
  kernel_.named.clear();
  for (auto& [image, library] : libraries_) library.named.clear();
  return true;
}

void Libraries::write_symbols(bool in_a_hurry) {
  constexpr std::size_t most_cached_functions = 250'000;
  std::size_t cached = 0;
  for (auto& [image, library] : libraries_) {
    if (!library.unnamed.empty()) {
      std::ranges::sort(library.unnamed);
      for (const auto& symbol :
           native::find_symbols(library.file, library.unnamed, library.symbols)) {
        write(library, symbol);
      }
      library.unnamed.clear();
    }
    if (cached + library.symbols.functions.size() > most_cached_functions) library.symbols = {};
    cached += library.symbols.functions.size();
  }

  if (kernel_.unnamed.empty() || (in_a_hurry && !kernel_symbols_)) return;
  if (!kernel_symbols_) kernel_symbols_.emplace();
  for (const std::uint64_t address : std::exchange(kernel_.unnamed, {})) {
    if (const auto symbol = kernel_symbols_->find(address)) write(kernel_, *symbol);
  }
}

}  // namespace jitsight::agent
