// How much memory the agent uses, apart from the JVM's.
#pragma once

#include <cstddef>
#include <span>

namespace jitsight::agent {

// All that the agent's code has allocated and not freed. The library has an operator new of its
// own, which the rest of the process does not see.
std::size_t own_heap_bytes();

// The part of some reserved pages that has been touched.
std::size_t touched_bytes(std::span<const std::byte> pages);

}  // namespace jitsight::agent
