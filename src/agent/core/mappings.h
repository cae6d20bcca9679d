// This process's mappings, as /proc/self/maps lists them. Unlike smaps, that walks no page tables.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/address.h"

namespace jitsight::agent {

struct Mapping {
  bool is_anonymous() const { return !path.starts_with('/'); }

  AddressRange range;
  bool is_readable, is_writable, is_shared;
  std::uint64_t offset;
  std::string path;  // Or a name in brackets, or nothing.
};

// In order of address.
std::vector<Mapping> read_mappings();

// Null if there is none.
const Mapping* find_mapping(std::span<const Mapping> mappings, Address address);

}  // namespace jitsight::agent
