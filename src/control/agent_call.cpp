#include "control/agent_call.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "control/attach.h"
#include "control/file_view.h"

namespace jitsight::control {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds patience = 30s;

// A file of ours in the JVM's /tmp, the one folder that attaching needs anyway.
class TemporaryFile {
 public:
  TemporaryFile(const FileView& files, std::string name)
      : user_(files.user()), folder_(files.find("/tmp")), name_(std::move(name)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    const ActingAs acting(user_);
    ::unlink(our_path().c_str());
  }

  std::string our_path() const { return path_of(folder_) + "/" + name_; }
  std::string its_path() const { return "/tmp/" + name_; }

 private:
  User user_;
  Fd folder_;
  std::string name_;
};

void require_usable_tmp(const Jvm& jvm, const FileView& files) {
  const Fd folder = files.find("/tmp");
  const ActingAs acting(files.user());
  if (!folder || ::eaccess(path_of(folder).c_str(), W_OK | X_OK) != 0) {
    throw Error(
        fmt::format("process {} cannot write to its /tmp, which attaching needs: {}. Give "
                    "it a writable one.",
                    jvm.pid, describe_errno()));
  }
}

bool can_read_same_file(const FileView& files, const std::string& path) {
  const Fd theirs = files.find(path);
  std::error_code ignored;
  if (!theirs || !std::filesystem::equivalent(path, path_of(theirs), ignored)) return false;
  const ActingAs acting(files.user());
  return bool(open_to_read(path_of(theirs)));
}

void copy_agent(const Jvm& jvm, const FileView& files, const TemporaryFile& copy) {
  struct statvfs mount {};
  if (::fstatvfs(files.find("/tmp").get(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    throw Error(
        fmt::format("process {} cannot read {}, and could not run a copy, because its /tmp "
                    "is mounted noexec. Make the agent readable to it at that path.",
                    jvm.pid, in_quotes(agent_path())));
  }
  const auto bytes = read_file(agent_path());
  const ActingAs acting(files.user());
  const Fd file(::open(copy.our_path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500));
  if (!bytes || !file || !write_all(file.get(), *bytes)) {
    throw Error(fmt::format("cannot copy the agent to the /tmp of process {}: {}. Make room there.",
                            jvm.pid, describe_errno()));
  }
}

// A second copy of the agent would compete with the first for signals. If the first one's file has
// gone, its soname still finds it.
std::string loaded_agent_name(const Jvm& jvm) {
  return jvm.agent.ends_with(deleted_mark) ? std::string(agent_file_name) : jvm.agent;
}

Channel await_agent(const Jvm& jvm, const Fd& listener, const Fd& reply) {
  std::array<pollfd, 2> waiting{{{listener.get(), POLLIN, 0}, {reply.get(), POLLIN, 0}}};
  while (::poll(waiting.data(), waiting.size(), int(patience.count())) > 0) {
    if (auto channel = accept_channel(listener)) {
      if (channel->peer().pid == jvm.pid) return std::move(*channel);
    } else if (waiting[1].revents != 0) {
      const auto failure = load_failure(read_attach_reply(reply, patience));
      throw Error(
          fmt::format("process {} did not run the agent: {}. Start it under 'jitsight record -- "
                      "COMMAND' instead.",
                      jvm.pid, failure.value_or("the library loaded, but said nothing")));
    }
  }
  throw Error(
      fmt::format("process {} did not load the agent in {}. Try again when it is less busy.",
                  jvm.pid, format_duration(patience)));
}

}  // namespace

std::string agent_path() {
  namespace fs = std::filesystem;
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  const fs::path path = prefix / "lib" / agent_file_name;
  if (!open_to_read(path)) {
    throw Error(
        fmt::format("cannot read the agent, {}: {}. Keep jitsight's bin and lib folders "
                    "side by side.",
                    in_quotes(path.string()), describe_errno()));
  }
  return fs::canonical(path);
}

std::string unique_name() {
  std::random_device random;
  return fmt::format("jitsight-{:08x}{:08x}", random(), random());
}

std::optional<Channel> accept_channel(const Fd& listener) {
  Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) return std::nullopt;
  return Channel(std::move(socket));
}

AgentCall call_agent(const Process& process, const Jvm& jvm, const std::string& request) {
  const FileView files(process, jvm.status.user);
  require_usable_tmp(jvm, files);

  std::string library = jvm.agent.empty() ? agent_path() : loaded_agent_name(jvm);
  std::optional<TemporaryFile> copy;
  if (jvm.agent.empty() && !can_read_same_file(files, library)) {
    copy.emplace(files, std::string(agent_file_name) + "." + unique_name());
    copy_agent(jvm, files, *copy);
    library = copy->its_path();
  }

  // A path, because an abstract name does not reach into another network namespace.
  const TemporaryFile socket(files, "." + unique_name());
  const Fd listener = [&] {
    const ActingAs acting(files.user());
    return Channel::listen(socket.our_path());
  }();
  const std::string options =
      request + (request.empty() ? "" : ",") + "control=" + socket.its_path();
  Fd reply = send_attach_command(process, "load", {library, "true", options});
  return {await_agent(jvm, listener, reply), std::move(reply)};
}

}  // namespace jitsight::control
