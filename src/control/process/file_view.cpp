#include "control/process/file_view.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::control {
namespace {

constexpr int max_links = 40;
constexpr std::size_t max_file_bytes = 4 << 20;

std::string target_of(const Fd& link) {
  std::array<char, PATH_MAX> target{};
  const ssize_t length = ::readlinkat(link.get(), "", target.data(), target.size());
  return {target.data(), std::size_t(std::max<ssize_t>(length, 0))};
}

struct stat status_of(const Fd& file) {
  struct stat status {};
  ::fstat(file.get(), &status);
  return status;
}

Fd open_folder(const std::string& path) {
  return Fd(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

// The parts of `path` go on top of `pending`, with the first one uppermost.
void push_parts(std::vector<std::string>& pending, std::string_view path) {
  const auto parts = split(path, '/');
  pending.insert(pending.end(), parts.rbegin(), parts.rend());
}

}  // namespace

FileView::FileView(const Process& process)
    : helper_(process), root_(helper_.open([&] { return open_folder(process.path("root")); })) {
  // While it ran a setuid program, it had rights that it must not keep for a root of its own
  // making.
  const auto status = process.status();
  if (!status || status->user.uid != helper_.user().uid) root_ = Fd();
  const auto link = [&](const char* entry) {
    return helper_.read([&] { return read_link(process.path(entry)); }).value_or("");
  };
  root_path_ = link("root");
  working_folder_ = inner_path(link("cwd"));
}

FileView::FileView(const std::string& root, std::string working_folder, User user)
    : helper_(std::move(user)),
      root_(open_folder(root)),
      working_folder_(std::move(working_folder)) {}

Fd FileView::find(std::string_view path) const {
  return helper_.open([&] { return walk(path); });
}

// openat2 with RESOLVE_IN_ROOT does this, but only from Linux 5.6 on.
Fd FileView::walk(std::string_view path) const {
  std::vector<std::string> pending;
  push_parts(pending, path);
  if (!path.starts_with('/')) push_parts(pending, working_folder_);
  std::vector<Fd> trail;
  for (int links = 0; !pending.empty();) {
    const std::string part = std::move(pending.back());
    pending.pop_back();
    if (part == ".." && !trail.empty()) trail.pop_back();
    if (part == ".." || part == ".") continue;
    const Fd& folder = trail.empty() ? root_ : trail.back();
    Fd next(::openat(folder.get(), part.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!next) return {};
    if (!S_ISLNK(status_of(next).st_mode)) {
      trail.push_back(std::move(next));
      continue;
    }
    if (++links > max_links) {
      errno = ELOOP;
      return {};
    }
    const std::string target = target_of(next);
    if (target.starts_with('/')) trail.clear();
    push_parts(pending, target);
  }
  return trail.empty() ? Fd(::fcntl(root_.get(), F_DUPFD_CLOEXEC, 0)) : std::move(trail.back());
}

Fd FileView::open(std::string_view path) const {
  return helper_.open([&] {
    const Fd file = walk(path);
    return file && S_ISREG(status_of(file).st_mode) ? open_to_read(path_of(file)) : Fd();
  });
}

std::optional<std::string> FileView::read(std::string_view path) const {
  return helper_.read([&]() -> std::optional<std::string> {
    const Fd file = open(path);
    if (!file) return std::nullopt;
    // The files of /proc have no size. They are not read, since reading uses some of them up.
    return read_to_end(file.get(), std::min<std::size_t>(status_of(file).st_size, max_file_bytes));
  });
}

bool FileView::shares(const std::string& path) const {
  const Fd ours(::open(path.c_str(), O_PATH | O_CLOEXEC));
  return helper_.attempt([&] { return is_same_file(path_of(ours), path_of(walk(path))); });
}

std::string FileView::inner_path(std::string_view outer) const {
  if (outer == root_path_) return "/";
  if (outer.starts_with(root_path_ + "/")) outer.remove_prefix(root_path_.size());
  return std::string(outer);
}

TemporaryName::TemporaryName(const FileView& files, const std::string& folder,
                             const std::string& name)
    : helper_(files.helper()),
      folder_(files.find(folder)),
      name_(name),
      its_path_(folder + "/" + name) {}

TemporaryName::~TemporaryName() {
  const int earlier_error = errno;
  try {
    helper_.attempt([&] { return std::remove(our_path().c_str()) == 0; });
  } catch (const Error&) {
    // No process can be started, so the file stays.
  }
  errno = earlier_error;
}

}  // namespace jitsight::control
