#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/address.h"
#include "native/symbol.h"

namespace jitsight::native {

struct ImageFile {
  std::string path, build_id;
  Address base;
};

// In hex, or "" if the notes have none.
std::string find_build_id(std::string_view notes);

// The functions that cover the sorted `offsets`, each once. It streams through the symbol table and
// keeps nothing, because libjvm's table alone would cost the application megabytes.
std::vector<Symbol> find_symbols(const ImageFile& file, std::span<const std::uint64_t> offsets);

// Where a function of a loaded library starts. Empty if the library's file has been stripped, or
// has been replaced since.
std::optional<Address> find_function(const std::string& path, Address base, std::string_view name);

}  // namespace jitsight::native
