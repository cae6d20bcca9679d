#pragma once

#include <span>
#include <vector>

#include "native/image_scan.h"
#include "native/symbol.h"

namespace jitsight::native {

// The functions that cover the sorted `offsets`, each once. It streams through the symbol table and
// keeps nothing, because libjvm's table alone would cost the application megabytes.
std::vector<Symbol> find_symbols(const Image& image, const ImageFile& file,
                                 std::span<const std::uint64_t> offsets);

}  // namespace jitsight::native
