// What the command line and the environment of a `java` launcher tell about its JVM.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitsight::control {

// The class, jar, module or source file to run. Empty if the command line alone does not tell.
std::string main_of(const std::vector<std::string>& command_line);

struct OptionSearch {
  bool found = false;
  std::string unreadable_file;  // One that holds options, and may hold this one.
};

using ReadFile = std::function<std::optional<std::string>(std::string_view path)>;

// Looks for `option`, such as "+UseZGC", everywhere that a JVM takes options from.
OptionSearch search_options(std::string_view option, const std::vector<std::string>& command_line,
                            const std::vector<std::string>& environment, const ReadFile& read);

}  // namespace jitsight::control
