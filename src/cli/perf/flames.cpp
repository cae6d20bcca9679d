#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/id_map.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/deliver.h"
#include "cli/perf/session.h"
#include "cli/words.h"
#include "export/formats.h"
#include "profile/names.h"

namespace jitsight::cli {
namespace {

using profile::Kind;

// A map's "Ldemo/App;::run_[j]" becomes "demo/App::run", since ';' separates collapsed frames.
profile::Method method_of_map(std::string name) {
  if (name.ends_with("_[j]") || name.ends_with("_[i]")) name.resize(name.size() - 4);
  for (std::size_t end = 0; (end = name.find(";::", end)) != std::string::npos;) {
    name.erase(end, 1);
    const std::size_t start = name.rfind(' ', end) + 1;
    if (name[start] == 'L') name.erase(start, 1);
  }
  return {profile::clean_frame(name), profile::clean_frame(name)};
}

// Turns perf's samples into jitsight's own model, so that the same reports serve both.
class ProfileBuilder {
 public:
  void add(const control::PerfSample& sample) {
    StackId stack{};
    const auto push = [&](const control::PerfFrame& frame) {
      const PlaceId place = place_of(frame);
      stack = stacks_.intern(pair_key(raw(stack), raw(place)), [&] {
        profile_.stacks.push_back({stack, place});
        return StackId(profile_.stacks.size() - 1);
      });
    };
    if (sample.frames.empty()) push({"[unknown]", "[unknown]"});
    std::for_each(sample.frames.rbegin(), sample.frames.rend(), push);

    if (!first_time_) first_time_ = sample.time;
    last_time_ = std::max(sample.time - *first_time_, last_time_);
    pid_ = pid_ == -1 || pid_ == sample.pid ? sample.pid : 0;
    event_named(sample.event)
        .samples.push_back({last_time_, 1, thread_of(sample), stack, {}, false});
  }

  profile::Profile finish() {
    profile::Source& source = profile_.sources.emplace_back();
    source.path = "Linux perf";
    source.process.pid = std::max(pid_, 0);
    source.progress.time = last_time_;
    return std::move(profile_);
  }

 private:
  profile::Event& event_named(const std::string& typed) {
    const std::string name = profile::clean_text(typed);
    const auto found = std::ranges::find(profile_.events, name, &profile::Event::name);
    if (found != profile_.events.end()) return *found;
    return profile_.events.emplace_back(profile::Event{.name = name, .sampler = "perf"});
  }

  ThreadId thread_of(const control::PerfSample& sample) {
    const auto [entry, is_new] =
        threads_.try_emplace({sample.tid, sample.thread}, ThreadId(profile_.threads.size()));
    if (is_new) {
      profile_.threads.push_back({profile::clean_frame(sample.thread), sample.tid, false, true});
    }
    return entry->second;
  }

  void add_frame(profile::Method method, Kind kind) {
    profile_.methods.push_back(std::move(method));
    profile_.frames.push_back(
        {.method = MethodId(profile_.methods.size() - 1),
         .kind = kind,
         .trust = kind == Kind::inlined ? profile::Trust::reported : profile::Trust::exact});
  }

  void add_plain_frame(std::string_view name, Kind kind) {
    add_frame({profile::clean_frame(name), profile::clean_frame(name)}, kind);
  }

  void add_generated_frames(const control::PerfFrame& frame) {
    const std::string& name = frame.symbol;
    const std::size_t descriptor = name.rfind('('), dot = name.rfind('.', descriptor);
    if (frame.file.ends_with(".map") && contains(name, "::")) {
      for (std::size_t begin = 0; begin < name.size();) {
        const std::size_t end = std::min(name.find("->", begin), name.size());
        add_frame(method_of_map(name.substr(begin, end - begin)),
                  begin == 0 ? Kind::compiled : Kind::inlined);
        begin = end + 2;
      }
    } else if (descriptor != std::string::npos && dot != std::string::npos) {
      add_frame(profile::java_method({{},
                                      name.substr(0, dot),
                                      name.substr(dot + 1, descriptor - dot - 1),
                                      name.substr(descriptor),
                                      "",
                                      {}}),
                Kind::compiled);
    } else {
      add_plain_frame(name, name == "Interpreter" ? Kind::interpreted : Kind::stub);
    }
  }

  PlaceId place_of(const control::PerfFrame& frame) {
    const auto [entry, is_new] =
        places_.try_emplace({frame.symbol, frame.file}, PlaceId(profile_.places.size()));
    if (!is_new) return entry->second;
    const auto first = std::uint32_t(profile_.frames.size());
    const std::string_view library = base_name(frame.file);
    const bool nameless = frame.symbol == "[unknown]" || frame.symbol.empty();
    const bool unknown = nameless && (frame.is_generated() || library == "[unknown]");
    const Kind kind = frame.in_kernel          ? Kind::kernel
                      : library == "libjvm.so" ? Kind::vm
                                               : Kind::native;
    if (unknown) {
      add_plain_frame("[unknown]", Kind::none);
    } else if (nameless) {
      add_plain_frame(library.starts_with('[') ? library : fmt::format("[{}]", library), kind);
    } else if (frame.is_generated()) {
      add_generated_frames(frame);
    } else {
      add_frame(profile::native_function(frame.symbol, library), kind);
    }
    profile_.places.push_back({.unnamed = unknown,
                               .first_frame = first,
                               .frame_count = std::uint32_t(profile_.frames.size()) - first});
    return entry->second;
  }

  profile::Profile profile_;
  std::map<std::pair<std::string, std::string>, PlaceId> places_;
  std::map<std::pair<int, std::string>, ThreadId> threads_;
  IdMap<StackId> stacks_;
  std::optional<Nanos> first_time_;
  Nanos last_time_{};
  int pid_ = -1;  // 0 once there are several.
};

}  // namespace

int perf_flames(const control::PerfArguments& arguments) {
  const std::string output = arguments.output.value_or("flames.html");
  const auto write = lower_case(output).ends_with(".svg") ? exports::write_svg
                                                          : exports::format_of_file(output).write;
  check_writable(output, {OutputKind::report, arguments.force});
  const TemporaryFolder folder(std::filesystem::temp_directory_path());
  const std::string data = arguments.input.value_or(folder.file("perf.data"));
  int status = 0;
  if (!arguments.input) {
    status = PerfSession(arguments, "").record(data);
  } else if (arguments.targets.empty() && arguments.command.empty() && arguments.for_perf.empty()) {
    control::require_perf(false);
  } else {
    throw Error("--input draws a file that exists, and takes no option but -o.");
  }

  ProfileBuilder builder;
  InterpreterShare share;
  control::read_perf_samples(data, true, [&](const control::PerfSample& sample) {
    builder.add(sample);
    share.add(sample);
  });
  if (!arguments.input) share.say_if_large();
  profile::Profile profile = builder.finish();
  if (profile.events.empty()) {
    throw Error("perf took no samples. Record for longer, or while the program is busy.");
  }
  const analysis::Report report = analysis::make_report(std::move(profile), {});
  print_note("wrote " + printable(write_whole_file(output, arguments.force,
                                                   [&](auto& out) { write(report, out); })));
  return status;
}

}  // namespace jitsight::cli
