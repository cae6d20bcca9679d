#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/file.h"

namespace jitsight::perfbridge {

// A file that perf may read at any time, and that therefore never ends in half a record.
// Each method throws an Error that names the cause and the remedy.
class RecordFile {
 public:
  // `file` is empty, and open for reading and writing.
  RecordFile(Fd file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  // All of it, or nothing.
  void append(std::string_view records);
  void overwrite(std::uint64_t offset, std::string_view bytes);
  void cut(std::uint64_t size);
  std::string read(std::uint64_t offset, std::size_t count) const;

  bool is_intact() const;
  std::uint64_t size() const { return size_; }
  const std::string& path() const { return path_; }
  int fd() const { return file_.get(); }

 private:
  bool write_at(std::uint64_t offset, std::string_view bytes) const;
  [[noreturn]] void fail(int error) const;

  Fd file_;
  std::string path_;
  std::uint64_t size_ = 0;
};

}  // namespace jitsight::perfbridge
