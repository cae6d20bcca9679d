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

// Spares `find_symbols` from reading one file's table again. The names stay in the file, because
// libjvm's alone would cost the application megabytes.
struct SymbolCache {
  struct Function {
    std::uint32_t offset, name, size : 28, binding : 4;
  };

  std::pair<std::uint64_t, std::uint64_t> table;  // Its place and size in the file.
  std::vector<Function> functions;
  std::vector<std::uint32_t> starts;  // For each block of code, the first of its functions.
};

// The functions that cover the sorted `offsets`, each once.
std::vector<Symbol> find_symbols(const ImageFile& file, std::span<const std::uint64_t> offsets,
                                 SymbolCache& cache);

// Where functions and variables of the loaded library that holds `inside` are, exported or not. 0
// for one that is missing, and for all if the library's file is stripped or has been replaced.
std::vector<Address> find_by_name(Address inside, std::span<const std::string_view> names);

// The symbol of the variable that holds `address`, likewise. Empty if there is none.
std::string variable_at(Address address);

}  // namespace jitsight::native
