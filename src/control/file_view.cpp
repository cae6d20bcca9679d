#include "control/file_view.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::control {
namespace {

constexpr int max_links = 40;
constexpr std::size_t max_file_bytes = 4 << 20;

std::string read_link(int folder, const std::string& name) {
  std::array<char, PATH_MAX> target{};
  const ssize_t length = ::readlinkat(folder, name.c_str(), target.data(), target.size());
  return {target.data(), std::size_t(std::max<ssize_t>(length, 0))};
}

mode_t mode_of(const Fd& file) {
  struct stat status {};
  ::fstat(file.get(), &status);
  return status.st_mode;
}

User present_user() {
  std::vector<gid_t> groups(::getgroups(0, nullptr));
  groups.resize(::getgroups(int(groups.size()), groups.data()));
  return {::geteuid(), ::getegid(), groups};
}

// The parts of `path` go on top of `pending`, with the first one uppermost.
void push_parts(std::vector<std::string>& pending, std::string_view path) {
  const auto parts = split(path, '/');
  pending.insert(pending.end(), parts.rbegin(), parts.rend());
}

}  // namespace

ActingAs::ActingAs(const User& user) {
  if (::geteuid() != 0 || (user.uid == 0 && user.gid == ::getegid())) return;
  before_ = present_user();
  if (::setgroups(user.groups.size(), user.groups.data()) != 0 || ::setegid(user.gid) != 0 ||
      ::seteuid(user.uid) != 0) {
    const std::string cause = describe_errno();
    restore();
    throw Error("cannot act as the user " + user_name(user.uid) + ": " + cause +
                ". Run jitsight as that user.");
  }
}

ActingAs::~ActingAs() {
  if (before_) restore();
}

void ActingAs::restore() const {
  const int earlier_error = errno;
  if (::seteuid(before_->uid) != 0 || ::setegid(before_->gid) != 0) std::abort();
  ::setgroups(before_->groups.size(), before_->groups.data());
  errno = earlier_error;
}

FileView::FileView(const Process& process, User user)
    : FileView(process.path("root"), "", std::move(user)) {
  root_path_ = read_link(AT_FDCWD, process.path("root"));
  working_folder_ = inner_path(read_link(AT_FDCWD, process.path("cwd")));
}

FileView::FileView(const std::string& root, std::string working_folder, User user)
    : root_(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      working_folder_(std::move(working_folder)),
      user_(std::move(user)) {}

// openat2 with RESOLVE_IN_ROOT does this, but only from Linux 5.6 on.
Fd FileView::find(std::string_view path) const {
  const ActingAs acting(user_);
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
    if (!S_ISLNK(mode_of(next))) {
      trail.push_back(std::move(next));
      continue;
    }
    if (++links > max_links) {
      errno = ELOOP;
      return {};
    }
    const std::string target = read_link(next.get(), "");
    if (target.starts_with('/')) trail.clear();
    push_parts(pending, target);
  }
  return trail.empty() ? Fd(::fcntl(root_.get(), F_DUPFD_CLOEXEC, 0)) : std::move(trail.back());
}

std::optional<std::string> FileView::read(std::string_view path) const {
  const Fd file = find(path);
  if (!file || !S_ISREG(mode_of(file))) return std::nullopt;
  const ActingAs acting(user_);
  return read_file(path_of(file), max_file_bytes);
}

std::string FileView::inner_path(std::string_view outer) const {
  if (outer == root_path_) return "/";
  if (outer.starts_with(root_path_ + "/")) outer.remove_prefix(root_path_.size());
  return std::string(outer);
}

}  // namespace jitsight::control
