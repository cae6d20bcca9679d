// Puts the agent where a JVM can load it, for as long as loading takes.
#pragma once

#include <optional>
#include <string>

#include "control/process/file_view.h"
#include "control/process/scratch_mount.h"

namespace jitsight::control {

class AgentOffer {
 public:
  // Takes the way that disturbs least. Throws if there is none.
  AgentOffer(const Process& process, const FileView& files);

  // As the JVM sees it.
  const std::string& path() const { return path_; }

 private:
  bool offer_in_place();
  bool offer_copy_in(const std::string& folder);
  bool offer_from_memory();
  bool offer_in_new_mount(const Process& process);

  const FileView& files_;
  std::string path_, bytes_;
  Fd in_memory_;
  std::optional<ScratchMount> mount_;
  std::optional<TemporaryName> copy_;
};

}  // namespace jitsight::control
