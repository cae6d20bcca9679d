#include "control/perf/inject.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "base/error.h"
#include "control/perf/tool.h"
#include "control/process/jvm.h"

namespace jitsight::control {
namespace {

constexpr gid_t no_group = 65534;

// The data holds kernel addresses, so the user is not to trace perf. Another group rules that out.
void become(User user) {
  const gid_t other_group = user.gid == no_group ? no_group - 1 : no_group;
  user.groups.push_back(user.gid);
  if (::setgroups(user.groups.size(), user.groups.data()) != 0 || ::setgid(other_group) != 0 ||
      ::setuid(user.uid) != 0) {
    ::_exit(1);
  }
}

// A file that a program which we start can open through /proc, whoever runs it.
class LentFile {
 public:
  explicit LentFile(const std::string& path) : file_(::open(path.c_str(), O_RDONLY | O_CREAT, 0)) {
    if (::fchmod(file_.get(), 0666) != 0)
      throw Error("cannot write " + path + ": " + describe_errno());
  }
  LentFile(const LentFile&) = delete;
  LentFile& operator=(const LentFile&) = delete;
  ~LentFile() { ::fchmod(file_.get(), 0600); }

  std::string path() const { return path_of(file_); }

 private:
  Fd file_;
};

}  // namespace

InjectPlan plan_inject(const std::vector<Process>& jvms, bool starts_more) {
  InjectPlan plan;
  std::set<uid_t> users;
  if (starts_more) users.insert(::geteuid());
  for (const Process& process : jvms) {
    const auto jvm = inspect(process);
    if (!jvm || (jvm->runtime == Runtime::hidden && ::geteuid() != 0)) continue;
    users.insert(jvm->status.user.uid);
    if (jvm->in_container || jvm->runtime != Runtime::hotspot) plan.is_safe = false;
    if (jvm->status.user.uid == ::geteuid()) continue;
    plan.user = jvm->status.user;
    // Without root's rights, perf would not find a dump in a private /tmp.
    if (!is_same_file(process.path("ns/mnt"), "/proc/self/ns/mnt")) plan.is_safe = false;
  }
  if (users.size() > 1 || (plan.user && ::geteuid() != 0)) plan.is_safe = false;
  return plan;
}

void inject_jitdumps(const std::string& input, const std::string& output,
                     const std::optional<User>& user) {
  const auto ignore = [](std::string_view) {};
  if (!user) return read_perf({"inject", "--jit", "-i", input, "-o", output}, ignore);
  const LentFile from(input), to(output);
  read_perf({"inject", "--jit", "--force", "-i", from.path(), "-o", to.path()}, ignore,
            [&] { become(*user); });
}

}  // namespace jitsight::control
