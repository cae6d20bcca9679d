#pragma once

#include <cstdint>
#include <string>

namespace jitsight::native {

struct Symbol {
  std::uint64_t offset = 0, size = 0;
  std::string name;
};

}  // namespace jitsight::native
