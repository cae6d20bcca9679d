#pragma once

#include <functional>

namespace jitsight::control {

// Runs `work` in a copy of this process that has no terminal, and none of the descriptors that this
// one was started with. Returns at once. Throws if there can be no such process.
void run_in_background(const std::function<void()>& work);

}  // namespace jitsight::control
