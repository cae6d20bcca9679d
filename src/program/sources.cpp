#include "program/sources.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "program/source_text.h"

namespace jitsight::program {
namespace {

SourceFile load(const SourceRoot& root, const std::string& path) {
  try {
    const std::string bytes = root.read(path);
    if (contains(bytes, std::string_view("\0", 1))) {
      return {.problem = "is binary or UTF-16, and should be saved as UTF-8"};
    }
    return {.lines = split_source_lines(bytes), .path = root.is_archive() ? "" : path};
  } catch (const Error& error) {
    return {.problem = std::string("cannot be read (") + error.what() + ")"};
  }
}

std::optional<SourceFile> find_in(const SourceRoot& root, const std::string& package,
                                  const std::string& file_name) {
  std::string folder = "/" + package + "/";
  std::ranges::replace(folder, '.', '/');
  const auto is_in_package_folder = [&](const std::string& path) {
    return ("/" + path).ends_with(folder + file_name);
  };
  // Neither javac nor other languages insist on a folder for each package.
  std::vector<std::string> paths = root.files_named(file_name);
  const bool by_folder = std::ranges::any_of(paths, is_in_package_folder);
  if (by_folder) std::erase_if(paths, std::not_fn(is_in_package_folder));

  std::optional<SourceFile> found;
  std::string found_path;
  for (const std::string& path : paths) {
    SourceFile file = load(root, path);
    const std::string declared = declared_package(file.lines);
    const bool fits = declared == package || (by_folder && declared.empty());
    if (!fits && file.problem.empty()) continue;
    if (found && found->lines != file.lines) {
      return SourceFile{.problem = "could be " + in_quotes(found_path) + " or " + in_quotes(path)};
    }
    found = std::move(file);
    found_path = path;
  }
  return found;
}

}  // namespace

Sources::Sources(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (::access(path.c_str(), F_OK) == 0) {
      roots_.emplace_back(path);
      continue;
    }
    std::string list = path;
    std::ranges::replace(list, ',', ':');
    for (const std::string_view entry : split(list, ':')) {
      if (!trim(entry).empty()) roots_.emplace_back(std::string(trim(entry)));
    }
  }
}

const SourceFile& Sources::find(const std::string& package, const std::string& file_name) {
  const auto [entry, is_new] = found_.try_emplace({package, file_name});
  if (!is_new) return entry->second;
  for (const SourceRoot& root : roots_) {
    if (auto file = find_in(root, package, file_name)) return entry->second = *std::move(file);
  }
  return entry->second = {.problem = "was not found"};
}

}  // namespace jitsight::program
