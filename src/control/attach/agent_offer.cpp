#include "control/attach/agent_offer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "control/attach/agent_call.h"
#include "control/process/memory_file.h"

namespace jitsight::control {
namespace {

// The loader gives EPERM for a library on a noexec mount, and so does this.
bool allows_code(const Fd& file) {
  struct statvfs mount {};
  if (!file || ::fstatvfs(file.get(), &mount) != 0) return false;
  errno = EPERM;
  return (mount.f_flag & ST_NOEXEC) == 0;
}

}  // namespace

AgentOffer::AgentOffer(const Process& process, const FileView& files) : files_(files) {
  if (offer_in_place()) return;
  auto bytes = read_file(agent_path());
  if (!bytes) throw Error("cannot read " + in_quotes(agent_path()) + ": " + describe_errno());
  bytes_ = std::move(*bytes);
  if (offer_copy_in("/tmp")) return;
  const std::string cause = errno == EPERM ? "it is mounted noexec" : describe_errno();
  if (offer_copy_in("/var/tmp") || offer_copy_in("/dev/shm") || offer_from_memory() ||
      offer_in_new_mount(process)) {
    return;
  }
  throw Error(fmt::format(
      "process {} cannot load {}, or a copy in its /tmp ({}). Run jitsight as root on the host, or "
      "as the JVM's user in its pid namespace.",
      process.pid(), in_quotes(agent_path()), cause));
}

bool AgentOffer::offer_in_place() {
  path_ = agent_path();
  return files_.shares(path_) &&
         files_.helper().attempt([&] { return allows_code(files_.open(path_)); });
}

bool AgentOffer::offer_copy_in(const std::string& folder) {
  copy_.emplace(files_, folder, std::string(agent_file_name) + "." + unique_name());
  path_ = copy_->its_path();
  const bool copied = files_.helper().attempt([&] {
    if (!allows_code(files_.find(folder))) return false;
    const Fd file(::open(copy_->our_path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500));
    return file && write_all(file.get(), bytes_);
  });
  if (!copied) copy_.reset();
  return copied;
}

// Only for a JVM that may look into this process as it is. Nothing is opened up for it, since it
// would then reach our root folder too.
bool AgentOffer::offer_from_memory() {
  // With the slash, the JVM's map shows the agent's usual file name.
  in_memory_ = file_in_memory(bytes_, ("/" + std::string(agent_file_name)).c_str());
  const std::string entry = fmt::format("/{}/fd/{}", ::getpid(), in_memory_.get());
  path_ = "/proc" + entry;
  return files_.helper().attempt(
      [&] { return is_same_file(path_of(files_.find("/proc")) + entry, path_of(in_memory_)); });
}

bool AgentOffer::offer_in_new_mount(const Process& process) {
  mount_.emplace(process, files_, "." + unique_name(), bytes_.size());
  return mount_->is_mounted() && offer_copy_in(mount_->its_path());
}

}  // namespace jitsight::control
