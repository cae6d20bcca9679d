#include "perfbridge/record_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::perfbridge {

bool RecordFile::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(fd(), bytes.data(), bytes.size(), off_t(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes.remove_prefix(count);
    offset += count;
  }
  return true;
}

void RecordFile::fail(int error) const {
  throw Error("cannot write " + in_quotes(path_) + ": " + describe_errno(error) +
              ". It lacks the code that is compiled from now on. " +
              (error == EFBIG ? "Raise the JVM's 'ulimit -f'." : "Make room, and start it again."));
}

void RecordFile::append(std::string_view records) {
  if (!write_at(size_, records)) {
    const int error = errno;
    std::ignore = ::ftruncate(fd(), off_t(size_));
    fail(error);
  }
  size_ += records.size();
}

void RecordFile::overwrite(std::uint64_t offset, std::string_view bytes) {
  if (!write_at(offset, bytes)) fail(errno);
}

void RecordFile::cut(std::uint64_t size) {
  if (::ftruncate(fd(), off_t(size)) != 0) fail(errno);
  size_ = size;
}

std::string RecordFile::read(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  if (::pread(fd(), bytes.data(), count, off_t(offset)) != ssize_t(count)) fail(EIO);
  return bytes;
}

bool RecordFile::is_intact() const {
  struct stat status {};
  return ::fstat(fd(), &status) == 0 && status.st_nlink > 0 &&
         std::uint64_t(status.st_size) == size_;
}

}  // namespace jitsight::perfbridge
