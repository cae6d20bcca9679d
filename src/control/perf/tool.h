// Runs Linux perf: the program that PERF_EXEC names, or `perf` on the PATH.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace jitsight::control {

using Words = std::vector<std::string>;

// Throws, with the remedy, unless perf runs; with `to_inject`, unless it can read a jitdump too.
void require_perf(bool to_inject);

// On our terminal. A signal that would end us goes to perf, which then finishes its file.
// Returns the status as a shell gives it. `jvm_option` is for any JVM that perf starts.
int run_perf(const Words& arguments, const std::string& jvm_option = "");

// Passes on each line that perf prints. Throws, with what perf said, if it fails.
void read_perf(const Words& arguments, const std::function<void(std::string_view)>& use_line,
               const std::function<void()>& before_exec = {});

}  // namespace jitsight::control
