// The account of resident memory over time.
#pragma once

#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jitsight::analysis {

struct MemoryPartName {
  std::string_view key, title;
};

inline constexpr std::array<MemoryPartName, recording::memory_part_count> memory_part_names{{
    {"java_heap", "Java heap"},
    {"metaspace", "metaspace"},
    {"code_cache", "code cache"},
    {"thread_stacks", "thread stacks"},
    {"gc_tables", "the collector's tables"},
    {"direct_buffers", "direct buffers"},
    {"mapped_files", "mapped files"},
    {"malloc_in_use", "malloc, in use"},
    {"malloc_free", "malloc, free but not returned"},
    {"jitsight", "jitsight"},
    {"rest", "the rest, such as other mmap"},
}};

// Of the last file's process, in order of time. Empty unless the profile has a native event.
std::vector<recording::MemoryUse> memory_history(const profile::Profile& profile);

// At most that many, evenly apart, with the first and the last.
std::vector<recording::MemoryUse> thinned(const std::vector<recording::MemoryUse>& history,
                                          std::size_t most);

}  // namespace jitsight::analysis
