#include "export/output.h"

#include <array>
#include <charconv>

#include "base/error.h"
#include "base/file.h"

namespace jitsight::exports {

void Output::write_number(std::uint64_t number) {
  std::array<char, 20> digits;
  write({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

void Output::flush() {
  if (!write_all(fd_, buffer_)) {
    throw Error("cannot write " + name_ + ": " + describe_errno() +
                ". Make room, or choose another output file.");
  }
  buffer_.clear();
}

}  // namespace jitsight::exports
