#include "profile/kernel_names.h"

#include <algorithm>
#include <set>

#include "native/kernel_symbols.h"

namespace jitsight::profile {

void add_kernel_symbols(recording::Contents& contents) {
  const auto kernel = std::ranges::find(contents.libraries, recording::LibraryKind::kernel,
                                        &recording::Library::kind);
  if (kernel == contents.libraries.end() || kernel->build_id.empty() ||
      kernel->build_id != native::boot_id()) {
    return;
  }
  std::set<std::uint64_t> unnamed;
  for (const recording::Place& place : contents.places) {
    if (place.library == kernel->id) unnamed.insert(place.offset);
  }
  for (const recording::Symbol& symbol : contents.symbols) {
    if (symbol.library != kernel->id || symbol.offset + symbol.size < symbol.offset) continue;
    unnamed.erase(unnamed.lower_bound(symbol.offset),
                  unnamed.lower_bound(symbol.offset + symbol.size));
  }
  if (unnamed.empty()) return;
  for (native::Symbol& symbol :
       native::find_kernel_symbols(std::vector(unnamed.begin(), unnamed.end())))
    contents.symbols.push_back({kernel->id, symbol.offset, symbol.size, std::move(symbol.name)});
}

}  // namespace jitsight::profile
