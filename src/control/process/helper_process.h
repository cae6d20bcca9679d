// Does things with the rights of another process: its user, groups, capabilities and user
// namespace.
//
// Root has more rights than a JVM, and must not lend them to names that the JVM chooses. The owner
// of a rootless container has fewer, until it enters the container's user namespace.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/file.h"
#include "control/process/process.h"

namespace jitsight::control {

// A task may run in a child process, so it changes no variable of its caller. Each call passes on
// the task's errno and its `Error`. One that cannot get the rights fails, with the cause in errno.
class HelperProcess {
 public:
  explicit HelperProcess(const Process& process);
  explicit HelperProcess(User user);

  Fd open(const std::function<Fd()>& task) const;
  bool attempt(const std::function<bool()>& task) const;
  std::optional<std::string> read(const std::function<std::optional<std::string>()>& task) const;

  const User& user() const { return user_; }

 private:
  struct Outcome {
    bool succeeded = false;
    Fd file;
  };

  bool has_the_rights() const;
  Outcome run(const std::function<Outcome()>& task) const;
  bool take_the_rights() const;

  User user_;
  std::uint64_t capabilities_ = 0;
  Fd user_namespace_, process_;  // Empty if the namespace is ours.
  mutable bool stuck_ = false;
};

}  // namespace jitsight::control
