#include "control/process/helper_process.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "control/process/child.h"
#include "control/process/memory_file.h"

namespace jitsight::control {
namespace {

constexpr std::uint64_t all_capabilities = ~std::uint64_t{0};
constexpr std::size_t max_text_bytes = 64 << 20;

bool in_child = false;

bool keep_capabilities(std::uint64_t wanted) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, 2> halves{};
  if (::syscall(SYS_capget, &header, halves.data()) != 0) return false;
  for (auto& half : halves) {
    half.effective = half.permitted &= std::uint32_t(wanted);
    wanted >>= 32;
  }
  return ::syscall(SYS_capset, &header, halves.data()) == 0;
}

bool has_ids(const User& user) { return user.uid == ::geteuid() && user.gid == ::getegid(); }

// A user namespace may forbid setgroups. Then its processes have the groups of its owner.
bool take_ids(const User& user, bool needs_groups) {
  const bool grouped = ::setgroups(user.groups.size(), user.groups.data()) == 0;
  if (has_ids(user)) return true;
  // To setresuid, -1 would mean "stay as you are".
  if (user.uid == uid_t(-1) || user.gid == gid_t(-1)) return errno = ESRCH, false;
  return (grouped || !needs_groups) && ::prctl(PR_SET_KEEPCAPS, 1) == 0 &&
         ::setresgid(user.gid, user.gid, user.gid) == 0 &&
         ::setresuid(user.uid, user.uid, user.uid) == 0 && keep_capabilities(all_capabilities);
}

User user_in(const std::string& status_path) {
  return ProcessStatus::parse(read_file(status_path).value_or("")).user;
}

}  // namespace

HelperProcess::HelperProcess(User user) : user_(std::move(user)) {}

// Capabilities count only in the namespace that they are held in. It is looked at second, since a
// process can move on to a namespace below its own, but never back.
HelperProcess::HelperProcess(const Process& process) {
  const ProcessStatus status = ProcessStatus::parse(read_file(process.path("status")).value_or(""));
  user_ = status.user;
  Fd theirs = open_to_read(process.path("ns/user"));
  if (theirs) capabilities_ = status.capabilities;
  if (!theirs || is_same_file(path_of(theirs), "/proc/self/ns/user")) return;
  user_namespace_ = std::move(theirs);
  process_ = open_to_read(process.path("."));
}

bool HelperProcess::has_the_rights() const {
  return in_child || (::geteuid() != 0 && user_.uid == ::geteuid() && !user_namespace_);
}

bool HelperProcess::take_the_rights() const {
  const bool is_root = ::geteuid() == 0;
  if (is_root && !take_ids(user_, true)) return false;
  const bool needs_ids = !has_ids(user_);
  const bool entered = user_namespace_ && ::setns(user_namespace_.get(), CLONE_NEWUSER) == 0;
  if (needs_ids && !entered) return errno = EPERM, false;
  // From in here, /proc gives the ids as the namespace numbers them.
  if (needs_ids && !take_ids(user_in(path_of(process_) + "/status"), false)) return false;
  return keep_capabilities(entered || !user_namespace_ ? capabilities_ : 0) &&
         ::prctl(PR_SET_DUMPABLE, 0) == 0;
}

HelperProcess::Outcome HelperProcess::run(const std::function<Outcome()>& task) const {
  if (has_the_rights()) return task();
  if (stuck_) return errno = ETIMEDOUT, Outcome{};
  Child child([&](const Channel& parent) {
    in_child = true;
    const Outcome outcome = take_the_rights() ? task() : Outcome{};
    const int error = errno;
    parent.send(MessageType::finished, outcome.succeeded ? "" : std::to_string(error),
                outcome.file.get());
  });
  auto answer = child.answer();
  stuck_ = !answer && errno == ETIMEDOUT;
  if (!answer) return {};
  errno = parse_integer<int>(answer->text).value_or(0);
  return {answer->text.empty(), std::move(answer->file)};
}

Fd HelperProcess::open(const std::function<Fd()>& task) const {
  const auto opening = [&] {
    Fd file = task();
    return Outcome{bool(file), std::move(file)};
  };
  return run(opening).file;
}

bool HelperProcess::attempt(const std::function<bool()>& task) const {
  return run([&] { return Outcome{task(), {}}; }).succeeded;
}

std::optional<std::string> HelperProcess::read(
    const std::function<std::optional<std::string>()>& task) const {
  if (has_the_rights()) return task();
  const Fd file = open([&] {
    const auto text = task();
    return text ? file_in_memory(*text) : Fd();
  });
  return file ? read_to_end(file.get(), max_text_bytes) : std::nullopt;
}

}  // namespace jitsight::control
