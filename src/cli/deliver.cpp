#include "cli/deliver.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/words.h"
#include "control/process/signals.h"

namespace jitsight::cli {
namespace {

void write_to(int fd, const std::string& name, const WriteExport& write) {
  exports::Output out(fd, name);
  write(out);
  out.flush();
}

std::string link_to(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

// A file with no name goes with the process, even after kill -9. Not every file system has them,
// and a device, a pipe or a link at `path` is not to be replaced by one.
Fd open_nameless_beside(const std::string& path) {
  struct stat existing {};
  if (::lstat(path.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode)) return {};
  const std::string folder = path.substr(0, path.size() - base_name(path).size()) + ".";
  Fd file(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  return file && ::access(link_to(file).c_str(), F_OK) == 0 ? std::move(file) : Fd();
}

void give_name(const Fd& nameless, const OutputFile& placeholder) {
  const std::string& path = placeholder.path;
  if (struct stat model{}; ::fstat(placeholder.fd.get(), &model) == 0)
    narrow_permissions(nameless.get(), model);
  if (::unlink(path.c_str()) != 0 || ::linkat(AT_FDCWD, link_to(nameless).c_str(), AT_FDCWD,
                                              path.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    throw Error("cannot write " + in_quotes(path) + ": " + describe_errno() +
                ". Choose another output file.");
  }
}

}  // namespace

std::string write_whole_file(const std::string& path, bool force, const WriteExport& write) {
  // Past 'ulimit -f' the write must fail and be undone, and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  const Fd nameless = open_nameless_beside(path);
  if (nameless) write_to(nameless.get(), in_quotes(path), write);

  // From here the file has a name, so these wait until it can be taken back.
  std::optional<control::Signals> held(std::in_place,
                                       std::vector{SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  const OutputFile file = OutputFile::create(path, ::getpid(), {OutputKind::report, force});
  if (!file.created) held.reset();  // The reader of a pipe may never come.
  try {
    if (nameless && file.created) {
      mark_as_own_report(nameless.get());
      give_name(nameless, file);
    } else {
      write_to(file.fd.get(), in_quotes(file.path), write);
      if (file.created) mark_as_own_report(file.fd.get());
    }
  } catch (...) {
    file.discard();
    throw;
  }
  while (const auto signal = held ? held->take() : std::nullopt) {
    if (control::is_ignored(int(signal->ssi_signo))) continue;
    file.discard();
    control::raise_with_default_action(int(signal->ssi_signo));
  }
  file.commit();
  return file.path;
}

void deliver(const Destination& to, int pid, const WriteExport& write) {
  if (!to.pattern) return write_to(STDOUT_FILENO, "standard output", write);
  const std::string path = expand_file_pattern(*to.pattern, pid);
  if (const std::string written = write_whole_file(path, to.force, write); written != path) {
    print_note(in_quotes(path) + " is in use, so the report is in " + in_quotes(written));
  }
}

}  // namespace jitsight::cli
