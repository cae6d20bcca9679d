// Finds the source file of a class.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "program/source_root.h"

namespace jitsight::program {

struct SourceFile {
  std::vector<std::string> lines{};  // As `split_source_lines` gives them.
  std::string problem{};             // Why there are none, as a phrase about the file.
  std::string path{};                // Absolute. Empty for a file in an archive.
};

class Sources {
 public:
  // Each entry is a root, or a list of them like a class path. Throws if one cannot be opened.
  explicit Sources(const std::vector<std::string>& paths);

  bool empty() const { return roots_.empty(); }

  // The first root that has the file decides. Different files that fit equally give none.
  const SourceFile& find(const std::string& package, const std::string& file_name);

 private:
  std::vector<SourceRoot> roots_;
  std::map<std::pair<std::string, std::string>, SourceFile> found_;
};

}  // namespace jitsight::program
