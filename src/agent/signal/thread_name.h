// Keeps a thread's id in step with its name, at each sample. Safe in a signal handler.
#pragma once

#include <string_view>

#include "agent/signal/handler.h"

namespace jitsight::sampling {

constexpr std::size_t longest_thread_name = 1024;

std::uint64_t hash_of_name(std::string_view name) noexcept;

// For a Java thread, from any thread. If the name cannot be read just now, the last one stays.
void follow_java_name(Sampler& sampler, ThreadSlot& slot, const Memory& memory,
                      CatalogScratch& scratch) noexcept;

// For any thread, from its own handler.
void follow_own_name(Sampler& sampler, ThreadSlot& slot, const Memory& memory,
                     CatalogScratch& scratch) noexcept;

}  // namespace jitsight::sampling
