#include "agent/writer/libraries.h"

#include "base/text.h"
#include "native/kernel_symbols.h"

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
    writer_.add(recording::Library{kernel_.id, LibraryKind::kernel, "kernel", native::boot_id()});
  }
  constexpr std::size_t most_unnamed = 50'000;
  if (!kernel_.names(address) && kernel_.unnamed.size() < most_unnamed)
    kernel_.unnamed.push_back(address);
  return kernel_.id;
}

void Libraries::note_sample(std::span<const sampling::FrameWord> frames, std::uint64_t weight) {
  samples_ += weight;
  for (const sampling::FrameWord frame : frames) {
    if (frame.kind() != sampling::FrameWord::Kind::kernel) return;
    if (!kernel_.names(frame.bits())) return void(unnamed_kernel_samples_ += weight);
  }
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

void Libraries::write_symbols(bool ends_file) {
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

  if (ends_file || now() >= kernel_due_) write_kernel_symbols();
}

// Reading them costs more than all else in a recording of half a minute. So names that few samples
// need are left to the report, which finds them until the machine restarts.
void Libraries::write_kernel_symbols() {
  constexpr std::uint64_t least_samples = 5, least_percent = 2;
  kernel_due_ = now() + kernel_pause;
  const std::uint64_t unnamed = std::exchange(unnamed_kernel_samples_, 0),
                      all = std::exchange(samples_, 0);
  if (unnamed < least_samples || 100 * unnamed < least_percent * all) return;
  std::ranges::sort(kernel_.unnamed);
  for (const auto& symbol : native::find_kernel_symbols(std::exchange(kernel_.unnamed, {})))
    write(kernel_, symbol);
}

}  // namespace jitsight::agent
