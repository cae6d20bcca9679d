// The account of the process's resident memory.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "base/ids.h"
#include "base/time.h"

namespace jitsight::recording {

// Recordings store the parts in this order, so it never changes.
enum class MemoryPart : std::uint8_t {
  java_heap,
  metaspace,
  code_cache,
  thread_stacks,
  gc_tables,
  direct_buffers,
  mapped_files,
  malloc_in_use,
  malloc_free,
  profiler,
  rest
};
constexpr std::size_t memory_part_count = raw(MemoryPart::rest) + 1;

struct MemoryUse {
  std::uint64_t& operator[](MemoryPart part) { return parts[raw(part)]; }
  std::uint64_t operator[](MemoryPart part) const { return parts[raw(part)]; }
  std::uint64_t resident() const {
    return std::accumulate(parts.begin(), parts.end(), std::uint64_t{0});
  }

  Nanos time{};
  std::array<std::uint64_t, memory_part_count> parts{};  // Bytes.
  std::uint64_t limit = 0;                               // Of the cgroup. 0 if there is none.
  std::uint32_t threads = 0, classes = 0, class_loaders = 0;
};

}  // namespace jitsight::recording
