// How much of malloc's resident memory is in use, and how much is free but not returned.
#pragma once

#include <optional>

#include "agent/events/memory_account/resident_pages.h"
#include "base/memory.h"

namespace jitsight::agent {

struct MallocUse {
  std::uint64_t in_use = 0, free = 0;
};

// mallinfo2 would hold each arena's lock while it walks the free lists. This takes no lock, so the
// split is an estimate: the chunks change meanwhile, and a huge heap is judged by a part of it.
MallocUse claim_glibc_arenas(const Memory& memory, ResidentPages& pages);

// The large blocks, which have a mapping each. Call it last, since it looks at all other pages.
// Two words may look like a header by chance, so a block must hold none of the sorted `foreign`.
std::uint64_t claim_glibc_mappings(const Memory& memory, ResidentPages& pages,
                                   std::span<const Address> foreign);

// By the statistics of jemalloc or tcmalloc, which count untouched pages too. Empty for any other.
std::optional<MallocUse> ask_replacement_allocator();

}  // namespace jitsight::agent
