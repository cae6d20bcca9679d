// Points every library's calls of the allocator at the hooks, and back again.
#pragma once

#include <string>
#include <vector>

#include "base/address.h"

namespace jitsight::agent {

// `in_jvm` is any address in libjvm.so.
void start_redirection(Address in_jvm);

// For the libraries that have been loaded since. If `again`, also for the others: the dynamic
// linker may have bound a call just after it was redirected.
void update_redirection(bool again) noexcept;

void stop_redirection() noexcept;

// Each with the reason.
std::vector<std::string> unhooked_libraries();

// The library that stands in for glibc's malloc, or "" if there is none.
std::string replacement_allocator();

}  // namespace jitsight::agent
