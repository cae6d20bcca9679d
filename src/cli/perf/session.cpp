#include "cli/perf/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/words.h"
#include "control/attach/agent_call.h"
#include "control/attach/obstacle.h"
#include "control/perf/inject.h"
#include "control/process/jvm.h"
#include "control/record/launch.h"
#include "control/record/running_jvm.h"

namespace jitsight::cli {
namespace {

namespace fs = std::filesystem;
using control::Words;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// perf creates its file before it opens any event, and gives it a size of data only at the end.
bool holds_data(const std::string& file) {
  constexpr std::size_t data_size_at = 48;
  const std::string header = read_file(file, data_size_at + 8).value_or("");
  return header.find_first_not_of('\0', data_size_at) != std::string::npos;
}

// The caller has checked that `to` may be replaced.
void move_into_place(const std::string& from, const std::string& to) {
  const OutputFile place = OutputFile::create(to, ::getpid(), {OutputKind::perf_data, true});
  if (struct stat model{}; ::fstat(place.fd.get(), &model) == 0)
    narrow_permissions(open_to_read(from).get(), model);
  std::error_code error;
  fs::rename(from, place.path, error);
  if (error) fs::copy_file(from, place.path, fs::copy_options::overwrite_existing, error);
  if (!error) return place.commit();
  place.discard();
  throw Error("cannot write " + in_quotes(to) + ": " + error.message() + ".");
}

}  // namespace

PerfSession::PerfSession(const control::PerfArguments& arguments, const std::string& source_root)
    : arguments_(arguments) {
  if (launches() && arguments.command.empty()) {
    throw Error("nothing to record. Give -p PID|NAME, -a, or a command after '--'.");
  }
  if (arguments.duration && !arguments.command.empty()) {
    throw Error("both --duration and the command " + in_quotes(arguments.command.front()) +
                " would end the recording. Choose one.");
  }
  if (arguments.duration) parse_duration(*arguments.duration, "--duration");
  (arguments.map ? options_.map : options_.dump) = true;
  options_.naming = parse_naming(arguments.map.value_or(""), true);
  options_.directory = arguments.directory.value_or("");
  options_.source_root = source_root;
  options_.for_call_graphs = !arguments.uses_lbr;
  if (arguments.verbose) options_.verbosity = perfbridge::parse_verbosity(*arguments.verbose);
  control::require_perf(options_.dump);

  std::vector<control::Process> jvms;
  for (const std::string& target : arguments.targets) {
    pids_.push_back(jvms.emplace_back(control::find_process(target)).pid());
    control::await_attachable(jvms.back());
  }
  if (arguments.all_cpus && arguments.targets.empty()) {
    for (const control::Jvm& jvm : control::list_jvms()) {
      if (auto process = control::Process::open(jvm.pid)) jvms.push_back(std::move(*process));
    }
  }
  if (options_.dump) choose_rights(jvms);
  for (control::Process& process : jvms) {
    try {
      add(std::move(process));
    } catch (const Error& error) {
      if (arguments.targets.empty()) {
        print_note(error.what());
        continue;
      }
      close_files();
      throw;
    }
  }
}

void PerfSession::choose_rights(const std::vector<control::Process>& jvms) {
  const control::InjectPlan plan = control::plan_inject(jvms, starts_jvms());
  if (plan.is_safe && plan.user) helper_.emplace(*plan.user);
  if (plan.is_safe) return;
  print_note(
      "using a perf map, so perf will have names but no source lines. 'perf inject' is not run on "
      "the jitdumps of a container, or of several users, since they could make it write anywhere.");
  options_.dump = false;
  options_.map = true;
}

void PerfSession::add(control::Process process) {
  control::PerfFile file = control::request_perf_file(process, options_);
  for (const std::string& notice : file.notices) say_once(notice);
  targets_.push_back({std::move(process), std::move(file)});
}

// A file that was running before is only brought up to date.
void PerfSession::close_files() {
  if (std::exchange(closed_, true)) return;
  for (const auto& [process, file] : targets_) {
    try {
      const auto jvm = control::inspect(process);
      if (!jvm) continue;
      if (!(options_.map ? jvm->keeps_map : jvm->keeps_dump)) {
        print_note(
            fmt::format("{} was closed early, so later code has no names or wrong ones. Look for a "
                        "full disk, and at the JVM's standard error.",
                        printable(file.path)));
      } else if (file.was_running) {
        const auto again = control::request_perf_file(process, options_);
        for (const std::string& notice : again.notices) say_once(notice);
      } else {
        const auto stopped = control::stop_agent(process, options_.map ? "perfmap" : "jitdump");
        for (const std::string& caveat : stopped.caveats) print_note(printable(caveat));
        for (const std::string& problem : stopped.problems) print_note(printable(problem));
      }
    } catch (const std::exception& error) {
      if (process.status()) print_note(error.what());
    }
  }
}

Words PerfSession::target_words() const {
  std::string list;
  for (const int pid : pids_) list += (list.empty() ? "" : ",") + std::to_string(pid);
  return list.empty() ? Words{} : Words{"-p", list};
}

std::string PerfSession::launch_option() const {
  std::string options = control::to_option_string(options_);
  for (const auto& [key, folder] :
       {std::pair{",directory=", options_.directory}, {",sourceroot=", options_.source_root}}) {
    if (folder.empty() || !options_.dump) continue;
    const std::string path = fs::absolute(folder);
    if (path.find_first_of(",\"") != std::string::npos) {
      throw Error("a JVM's options cannot name " + in_quotes(path) +
                  ", because of its comma or quote. Use another folder, or attach with -p.");
    }
    options += key + path;
  }
  return control::agent_option_with(control::agent_path(), options);
}

Words PerfSession::record_words(const std::string& file) const {
  Words words{"record", "-o", file};
  if (!arguments_.chooses_call_graph) words.emplace_back("-g");
  append(words, arguments_.for_perf);
  if (options_.dump) append(words, {"-k", "1"});  // A jitdump's times are on CLOCK_MONOTONIC.
  append(words, target_words());
  if (arguments_.duration) {
    const double seconds = to_seconds(parse_duration(*arguments_.duration, "--duration"));
    append(words, {"--", "sleep", fmt::format("{:f}", seconds)});
  } else if (!arguments_.command.empty()) {
    words.emplace_back("--");
    append(words, arguments_.command);
  }
  return words;
}

int PerfSession::record(const std::string& output) {
  // perf writes beside the output and not over it, so a failure costs no earlier recording.
  const TemporaryFolder folder(fs::absolute(output).parent_path());
  const std::string raw = folder.file("raw.data"), injected = folder.file("injected.data");
  if (!arguments_.duration && arguments_.command.empty()) print_note("recording until Ctrl-C.");
  const int status = control::run_perf(record_words(raw), starts_jvms() ? launch_option() : "");
  close_files();
  if (!holds_data(raw)) {
    throw Error(
        fmt::format("'perf record' ended with status {}, and recorded nothing. Its own "
                    "message, above, has the cause.",
                    status));
  }
  if (options_.dump) {
    try {
      control::inject_jitdumps(raw, injected,
                               helper_ ? std::optional(helper_->user()) : std::nullopt);
    } catch (const Error& error) {
      move_into_place(raw, output);
      throw Error(
          fmt::format("{}. {} has the samples without Java names: when that is mended, "
                      "run 'perf inject --jit' on it.",
                      error.what(), in_quotes(output)));
    }
    if (arguments_.raw) move_into_place(raw, *arguments_.raw);
  }
  move_into_place(options_.dump ? injected : raw, output);
  // The usual way to end a recording. perf then ends by that signal, or by the one with which it
  // ended its command.
  return status == 128 + SIGINT || status == 128 + SIGTERM ? 0 : status;
}

void InterpreterShare::add(const control::PerfSample& sample) {
  if (sample.frames.empty() || !sample.frames.front().is_generated()) return;
  ++generated_;
  if (sample.frames.front().symbol == "Interpreter") ++interpreted_;
}

void InterpreterShare::say_if_large() const {
  constexpr std::uint64_t too_few_to_tell = 10;
  if (interpreted_ < too_few_to_tell || 5 * interpreted_ < generated_) return;
  print_note(
      fmt::format("{}% of the time in Java code is in the interpreter, where perf cannot name the "
                  "method. Record after the warm-up, or use 'jitsight record', which can.",
                  100 * interpreted_ / generated_));
}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(parent + "/.jitsight-XXXXXX") {
  if (!::mkdtemp(path_.data())) {
    throw Error("cannot write in " + in_quotes(parent) + ": " + describe_errno() +
                ". Choose another output file.");
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace jitsight::cli
