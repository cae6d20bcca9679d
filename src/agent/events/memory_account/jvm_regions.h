// Where the JVM keeps its classes and its collector's tables. It exports neither, so they are found
// by what points into them.
#pragma once

#include "agent/events/memory_account/resident_pages.h"
#include "agent/jvm/jvm.h"

namespace jitsight::agent {

struct ClassCensus {
  std::uint32_t classes = 0;
  std::uint32_t loaders = 0;  // Without those that the JDK makes for a lambda or for reflection.
  std::vector<AddressRange> metaspace;
  std::vector<Address> granules;  // The parts of it that are known to hold a class, in order.
};

// The classes change meanwhile, so it may miss some.
ClassCensus count_classes(const Memory& memory, const Jvm& jvm, const ResidentPages& pages);

// They are reserved at the JVM's start, so once is enough.
std::vector<AddressRange> find_gc_tables(const Memory& memory, const Jvm& jvm,
                                         const ResidentPages& pages, AddressRange heap,
                                         std::span<const Address> metadata);

}  // namespace jitsight::agent
