#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/words.h"
#include "control/attach/agent_call.h"
#include "control/process/jvm.h"
#include "control/record/experiment.h"
#include "control/record/running_jvm.h"
#include "export/text/overview.h"
#include "export/text/verification.h"
#include "import/load.h"
#include "profile/find_method.h"
#include "profile/names.h"

namespace jitsight::cli {
namespace {

using namespace std::chrono_literals;
using analysis::Report;
using analysis::Verification;

constexpr std::size_t max_methods = 100, least_samples = 10;

class Progress final : public control::Observer {
 public:
  void notice(std::string_view text) override {
    if (std::ranges::count(warnings, text, &profile::Warning::message) > 0) return;
    warnings.push_back({"notice", std::string(text)});
    print_note(text);
  }
  // The recording loses its name at once, so that even `kill -9` leaves nothing behind.
  void changed(const control::Recording& recording) override {
    if (file || !recording.has_file()) return;
    file = open_to_read(recording.path);
    ::unlink(recording.path.c_str());
  }
  void suspending() override {}

  std::vector<profile::Warning> warnings;
  Fd file;
};

// The JVM's loaded methods, under the names that reports give them.
class MethodIndex {
 public:
  explicit MethodIndex(std::vector<control::LoadedMethod> loaded) : loaded_(std::move(loaded)) {
    for (const control::LoadedMethod& method : loaded_) {
      recording::Method recorded;
      recorded.holder = method.holder;
      recorded.name = method.name;
      recorded.descriptor = method.descriptor;
      named_.methods.push_back(profile::java_method(recorded));
    }
  }

  std::vector<std::string> resolve(const std::vector<std::string>& typed) const {
    std::vector<std::string> names;
    for (const std::string& text : typed) {
      std::string name = profile::find_method(named_, text, "loaded method");
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
    return names;
  }

  std::vector<control::LoadedMethod> called(const std::vector<std::string>& names) const {
    std::vector<control::LoadedMethod> methods;
    for (std::size_t i = 0; i < loaded_.size(); ++i) {
      if (std::ranges::count(names, named_.methods[i].name) > 0) methods.push_back(loaded_[i]);
    }
    return methods;
  }

 private:
  std::vector<control::LoadedMethod> loaded_;
  profile::Profile named_;
};

profile::Profile measure(const control::Process& process, Settings settings, Progress& progress) {
  settings.file = std::filesystem::temp_directory_path() / (control::unique_name() + ".data");
  const control::Recording recording = control::record_running(process, settings, progress);
  if (!recording.problem.empty())
    throw Error(fmt::format("process {} was not measured: {}", process.pid(), recording.problem));
  const Fd file = std::exchange(progress.file, {});
  profile::Profile profile = import::load({"/proc/self/fd/" + std::to_string(file.get())});
  // Ctrl-C, `jitsight stop` and the JVM's end all finish a recording in order, but early.
  if (profile.sources.front().progress.time < settings.duration) throw control::Interrupted();
  return profile;
}

Verification verify(control::Experiment& experiment, const control::Process& process,
                    const std::vector<std::string>& typed, const Settings& settings,
                    Progress& progress) {
  const MethodIndex index(experiment.loaded_methods());
  std::vector<std::string> names = index.resolve(typed);
  const std::string duration = format_duration(*settings.duration);
  print_note(fmt::format("preparing process {}, which may have to compile its code again.",
                         process.pid()));
  experiment.prepare();
  print_note("measuring for " + duration + ".");
  profile::Profile profile = measure(process, settings, progress);
  const Report unrepaired = analysis::make_report(profile, {.repair = false});
  const Report normal = analysis::make_report(std::move(profile), {});
  Verification result{normal.profile.sources.front().process,
                      analysis::count_java_samples(normal.profile)};
  if (result.normal_samples < least_samples) {
    throw Error(fmt::format(
        "process {} hardly ran Java code: {} in {}. Verify it under load, or for longer with -d.",
        process.pid(), counted(result.normal_samples, "sample"), duration));
  }
  if (typed.empty()) names = analysis::choose_suspects(unrepaired, normal);
  if (names.empty()) return result;

  experiment.uninline(index.called(names));
  print_note(fmt::format("measuring for {} with {} not inlined.", duration,
                         names.size() == 1 ? names[0] : fmt::format("{} methods", names.size())));
  // Unrepaired, because the experiment is to be a check on repair.
  const Report uninlined =
      analysis::make_report(measure(process, settings, progress), {.repair = false});
  result.uninlined_samples = analysis::count_java_samples(uninlined.profile);
  for (const std::string& name : names) {
    const auto before = analysis::measure_share(normal.profile, name);
    const auto after = analysis::measure_share(uninlined.profile, name);
    result.methods.push_back({name, analysis::measure_share(unrepaired.profile, name), before,
                              after, analysis::judge(before, after)});
  }
  return result;
}

bool wants_json(const Arguments& arguments) {
  const std::string typed = arguments.value("format").value_or("text");
  const std::string format = lower_case(trim(typed));
  if (format == "text" || format == "json") return format == "json";
  throw Error("verify cannot write " + in_quotes(typed) + ". Choose text or json.");
}

int run(const Arguments& arguments) {
  const bool json = wants_json(arguments);
  SettingsBuilder builder;
  builder.set("duration", arguments.value("duration").value_or("3s"));
  builder.set("interval", arguments.value("interval").value_or("1ms"));
  if (const auto signal = arguments.value("signal")) builder.set("signal", *signal);
  const Settings settings = builder.build();
  if (*settings.duration > 1h) throw Error("duration: each measurement may take at most 1h.");
  if (arguments.operands.size() > max_methods)
    throw Error(
        fmt::format("at most {} methods can be verified at once. Name fewer.", max_methods));
  const auto target = arguments.value("pid");
  if (!target) throw Error("verify needs a running JVM: give -p PID. 'jitsight ps' lists them.");

  const control::Process process = control::find_process(*target);
  Progress progress;
  Verification result;
  try {
    control::Experiment experiment(process, *settings.duration + 1min, progress);
    try {
      result = verify(experiment, process, arguments.operands, settings, progress);
    } catch (const control::Interrupted&) {
      experiment.restore();
      throw;
    }
    experiment.restore();
  } catch (const control::Interrupted&) {
    print_note("interrupted, with no verdict. The JVM inlines as before.");
    return 128 + SIGINT;
  }
  if (!result.methods.empty()) print_note("the JVM inlines as before.");
  result.warnings = progress.warnings;
  exports::Output out(STDOUT_FILENO, "standard output");
  (json ? exports::write_verification_json : exports::write_verification_text)(result, out);
  out.flush();
  return 0;
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "Test the shares of inlined methods, by having a JVM call them for a while",
          .usage = "[OPTIONS] -p PID|NAME [METHOD...]    (default: the repaired and doubtful ones)",
          .options = {{"-p,--pid", "PID|NAME", "A running JVM, under a steady load"},
                      {"-d,--duration", "TIME", "Of each of the two measurements (default 3s)"},
                      {"-i,--interval", "TIME", "CPU time between samples (default 1ms)"},
                      {"--signal", "NAME", "Sample with this signal (default: the first free one)"},
                      {"-f,--format", "FORMAT", "text (default) or json"}},
          .operands = Operands::files,
          .run = run};
}

}  // namespace jitsight::cli
