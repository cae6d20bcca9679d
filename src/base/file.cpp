#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace jitsight {

Fd::~Fd() {
  const int earlier_error = errno;
  if (fd_ >= 0) ::close(fd_);
  errno = earlier_error;
}

Pages::Pages(std::size_t bytes, Commit commit) {
  constexpr std::size_t huge_page = 2 << 20;
  const bool huge = commit == Commit::now;
  if (huge) bytes = (bytes + huge_page - 1) / huge_page * huge_page;
  mapped_bytes_ = bytes + (huge ? huge_page : 0);
  begin_ = mapped_ = ::mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped_ == MAP_FAILED) throw Error("cannot reserve memory: " + describe_errno());
  std::size_t room = mapped_bytes_;
  if (huge) std::align(huge_page, bytes, begin_, room);
  // Elsewhere a huge page would turn the first touch into 2 MiB of resident memory.
  ::madvise(begin_, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  if (huge) std::fill_n(as<char>(), bytes, 0);
}

Pages::~Pages() { ::munmap(mapped_, mapped_bytes_); }

Fd open_to_read(const std::string& path) {
  return Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::optional<std::string> read_to_end(int fd, std::size_t limit) {
  std::string bytes;
  while (bytes.size() < limit) {
    const std::size_t had = bytes.size();
    bytes.resize(std::min(
        limit, std::max<std::size_t>(had + std::min<std::size_t>(had, 1 << 20), had + 2048)));
    const ssize_t count = ::read(fd, &bytes[had], bytes.size() - had);
    if (count < 0 && errno != EINTR) return std::nullopt;
    bytes.resize(had + std::max<ssize_t>(count, 0));
    if (count == 0) break;
  }
  return bytes;
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  const Fd fd = open_to_read(path);
  return fd ? read_to_end(fd.get(), limit) : std::nullopt;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::string read_link(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  target.resize(std::max<ssize_t>(::readlink(path.c_str(), target.data(), target.size()), 0));
  return target;
}

std::vector<int> numbered_entries(const std::string& folder) {
  std::vector<int> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    if (const auto number = parse_integer<int>(entry->d_name)) numbers.push_back(*number);
  }
  return numbers;
}

std::string_view status_field(std::string_view status, std::string_view key) {
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with(':')) {
      return trim(line.substr(key.size() + 1));
    }
  }
  return {};
}

}  // namespace jitsight
