// Another process's files: under its root, and with its rights.
//
// Root may be looking at a hostile user's JVM or container, and every name there is theirs to
// choose. So no link is followed out of that root, and nothing is done that the user could not do.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "control/process.h"

namespace jitsight::control {

// While it lives, root has only the rights of `user`. For anyone else it does nothing.
class ActingAs {
 public:
  explicit ActingAs(const User& user);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

 private:
  void restore() const;

  std::optional<User> before_;
};

class FileView {
 public:
  FileView(const Process& process, User user);
  FileView(const std::string& root, std::string working_folder, User user);

  // An O_PATH descriptor, so that no device or FIFO is opened. Empty, with errno set, on failure.
  Fd find(std::string_view path) const;

  // Regular files only.
  std::optional<std::string> read(std::string_view path) const;

  // /proc spells the paths of a process in a chroot from our root. This spells them from its own.
  std::string inner_path(std::string_view outer) const;

  const User& user() const { return user_; }

 private:
  Fd root_;
  std::string root_path_, working_folder_;
  User user_;
};

}  // namespace jitsight::control
