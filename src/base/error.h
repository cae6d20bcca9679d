#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace jitsight {

// A failure to show to the user as it stands. The message names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline std::string describe_errno(int error = errno) {
  return std::generic_category().message(error);
}

}  // namespace jitsight
