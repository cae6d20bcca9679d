#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jitsight {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Zeroed pages that cost nothing until they are touched.
class Pages {
 public:
  enum class Commit { on_touch, now };  // `now` also asks for huge pages.

  explicit Pages(std::size_t bytes, Commit commit = Commit::on_touch);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  template <typename T>
  T* as() const {
    return static_cast<T*>(begin_);
  }

 private:
  void *mapped_, *begin_;
  std::size_t mapped_bytes_;
};

// Never blocks on a FIFO, and is not inherited by children.
Fd open_to_read(const std::string& path);

// These leave the cause of a failure in errno.
std::optional<std::string> read_to_end(int fd, std::size_t limit);
std::optional<std::string> read_file(const std::string& path, std::size_t limit = 64 << 20);
bool write_all(int fd, std::string_view bytes);

// Where a symbolic link points, or "" if that cannot be read.
std::string read_link(const std::string& path);

// The entries of a folder whose names are numbers, such as the processes in /proc.
std::vector<int> numbered_entries(const std::string& folder);

// The value after "KEY:" in a file such as /proc/PID/status, or "" if there is no such line.
std::string_view status_field(std::string_view status, std::string_view key);

}  // namespace jitsight
