#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct zip;

namespace jitsight::program {

constexpr std::size_t max_root_files = 1'000'000, max_source_bytes = 16 << 20;

// A folder, an archive such as a jar or src.zip, or a single source file.
class SourceRoot {
 public:
  // Throws if the path is none of these, or holds over `max_root_files`.
  explicit SourceRoot(const std::string& path);

  // The paths, in order, of the files with this name.
  std::vector<std::string> files_named(const std::string& name) const;

  // Throws if the file cannot be read, or is over `max_source_bytes`.
  std::string read(const std::string& file) const;

  bool is_archive() const { return archive_ != nullptr; }

 private:
  void add(const std::string& file);
  void index_folder();
  void index_archive();

  std::string path_;
  std::shared_ptr<zip> archive_;
  std::multimap<std::string, std::string> files_;  // By name.
  std::size_t seen_ = 0;
};

}  // namespace jitsight::program
