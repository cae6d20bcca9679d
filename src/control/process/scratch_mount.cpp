#include "control/process/scratch_mount.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jitsight::control {
namespace {

// Empty unless what is there afterwards is the user's own: the name may have been given to another.
Fd make_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) != 0) return {};
  Fd folder(::open(path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (::fstat(folder.get(), &status) != 0 || status.st_uid != ::geteuid()) return {};
  return folder;
}

bool enter(const Fd& mounts, const Fd& users) {
  return ::setns(mounts.get(), CLONE_NEWNS) == 0 ||
         (::setns(users.get(), CLONE_NEWUSER) == 0 && ::setns(mounts.get(), CLONE_NEWNS) == 0);
}

}  // namespace

ScratchMount::ScratchMount(const Process& process, const FileView& files, const std::string& name,
                           std::size_t bytes)
    : folder_(files, "/tmp", name) {
  const Fd folder = files.helper().open([&] { return make_folder(folder_.our_path()); });
  const Fd mounts = open_to_read(process.path("ns/mnt"));
  const Fd users = open_to_read(process.path("ns/user"));
  if (!folder || !mounts) return;
  const std::string options = fmt::format("size={},nr_inodes=2,mode=1777", bytes);
  // Inside, it has more rights than the process, so it names no path there and runs nothing.
  keeper_.emplace([&](const Channel& parent) {
    if (!enter(mounts, users) || ::fchdir(folder.get()) != 0 ||
        ::mount("jitsight", ".", "tmpfs", MS_NOSUID | MS_NODEV, options.c_str()) != 0) {
      return;
    }
    parent.send(MessageType::ready);
    parent.receive(std::chrono::hours(1));
    ::umount2(".", MNT_DETACH);
  });
  mounted_ = keeper_->answer().has_value();
}

}  // namespace jitsight::control
