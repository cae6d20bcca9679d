#pragma once

#include <string>
#include <vector>

#include "native/images.h"

namespace jitsight::native {

struct ImageFile {
  std::string path, build_id;
};

// Keeps a table of images in step with the dynamic linker's list.
class ImageScanner {
 public:
  explicit ImageScanner(Images& images) : images_(images) {}

  // Next to free if nothing was loaded or unloaded.
  void scan();

  const ImageFile& file(std::uint32_t index) const { return files_[index]; }

 private:
  Images& images_;
  std::vector<ImageFile> files_;
  std::uint64_t changes_ = 0;
};

// In hex, or "" if the notes have none.
std::string find_build_id(std::string_view notes);

}  // namespace jitsight::native
