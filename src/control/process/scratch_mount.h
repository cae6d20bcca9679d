// A small file system that allows code to run, lent to a process that has none to write to.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "control/process/child.h"
#include "control/process/file_view.h"

namespace jitsight::control {

// A tmpfs on a new folder in the process's /tmp, so it hides nothing. It takes root, or the owner
// of the process's user namespace. It is unmounted at the end, also if we are killed.
class ScratchMount {
 public:
  ScratchMount(const Process& process, const FileView& files, const std::string& name,
               std::size_t bytes);

  bool is_mounted() const { return mounted_; }
  const std::string& its_path() const { return folder_.its_path(); }

 private:
  TemporaryName folder_;
  std::optional<Child> keeper_;
  bool mounted_ = false;
};

}  // namespace jitsight::control
