// A copy of this process, for work that takes other rights or namespaces: neither can be given
// back.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "protocol/channel.h"

namespace jitsight::control {

class Child {
 public:
  // `work` runs in the copy, which holds our memory and descriptors, and so cannot be traced. It
  // stays in our pid namespace, where no container sees it.
  explicit Child(const std::function<void(const Channel&)>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Ends the channel, and waits for the copy unless it is stuck.
  ~Child();

  // Its next message. Empty, with errno set, if it has died or is stuck, as in a file system that
  // never answers.
  std::optional<Message> answer();

 private:
  pid_t pid_ = -1;
  std::optional<Channel> channel_;
  bool stuck_ = false;
};

}  // namespace jitsight::control
