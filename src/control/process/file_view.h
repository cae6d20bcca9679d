// Another process's files: under its root, and with its rights.
//
// Root may be looking at a hostile user's JVM or container, and every name there is theirs to
// choose. So no link is followed out of that root, and nothing is done that the user could not do.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "control/process/helper_process.h"
#include "control/process/process.h"

namespace jitsight::control {

class FileView {
 public:
  explicit FileView(const Process& process);
  FileView(const std::string& root, std::string working_folder, User user);

  // False if we may not look at the process.
  explicit operator bool() const { return bool(root_); }

  // An O_PATH descriptor, so that no device or FIFO is opened. Empty, with errno set, on failure.
  Fd find(std::string_view path) const;

  // Regular files only.
  Fd open(std::string_view path) const;
  std::optional<std::string> read(std::string_view path) const;

  // Whether `path` is the same file for the process as for us.
  bool shares(const std::string& path) const;

  // /proc spells the paths of a process in a chroot from our root. This spells them from its own.
  std::string inner_path(std::string_view outer) const;

  bool is_chroot() const { return root_path_ != "/"; }
  const HelperProcess& helper() const { return helper_; }

 private:
  Fd walk(std::string_view path) const;

  HelperProcess helper_;
  Fd root_;
  std::string root_path_, working_folder_;
};

// A name of ours in one of the process's folders. What has that name is removed at the end.
class TemporaryName {
 public:
  TemporaryName(const FileView& files, const std::string& folder, const std::string& name);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  // To be used with the helper's rights only.
  std::string our_path() const { return path_of(folder_) + "/" + name_; }
  const std::string& its_path() const { return its_path_; }

 private:
  const HelperProcess& helper_;
  Fd folder_;
  std::string name_, its_path_;
};

}  // namespace jitsight::control
