#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace jitsight::exports {

// Buffered writing to a descriptor, because a report can be far larger than its recording.
class Output {
 public:
  // `name` is for the Error that a failed write throws.
  Output(int fd, std::string name) : fd_(fd), name_(std::move(name)) {}

  void write(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= buffer_bytes) flush();
  }
  void write_number(std::uint64_t number);

  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    write(fmt::format(format, std::forward<Args>(args)...));
  }

  void flush();

 private:
  static constexpr std::size_t buffer_bytes = 256 << 10;

  int fd_;
  std::string name_, buffer_;
};

}  // namespace jitsight::exports
