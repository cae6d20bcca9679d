#include "use_profile.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/file.h"
#include "export/diff_formats.h"
#include "export/formats.h"
#include "export/text/annotation.h"
#include "profile/merge.h"

namespace jitsight::fuzzing {
namespace {

using namespace std::chrono_literals;
using profile::Profile;

constexpr std::array formats = {"text",  "json", "html",      "collapsed",
                                "pprof", "jfr",  "drcctprof", "agent-data"};

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

void check_text(const std::string& text) {
  require(std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }),
          "no text holds a control character");
}

void check_promises(const Profile& profile) {
  for (const profile::Method& method : profile.methods) {
    for (const auto* text : {&method.name, &method.signature, &method.file}) check_text(*text);
    require(method.signature.find(';') == std::string::npos, "no name holds a semicolon");
  }
  for (const profile::Thread& thread : profile.threads) check_text(thread.name);
  for (const profile::Warning& warning : profile.warnings) check_text(warning.message);
  for (std::size_t i = 0; i < profile.stacks.size(); ++i) {
    require(raw(profile.stacks[i].place) < profile.places.size(), "every id is in range");
    require(i == 0 || raw(profile.stacks[i].parent) < i, "a parent comes before its children");
  }
  for (const profile::Event& event : profile.events) {
    for (const profile::Sample& sample : event.samples) {
      require(sample.stack != StackId{}, "no sample has the empty stack");
    }
  }
}

class Choices {
 public:
  explicit Choices(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t below(std::uint32_t count) { return std::exchange(bits_, bits_ / count) % count; }
  bool flag() { return below(2) != 0; }
  bool rare_flag() { return below(4) == 3; }

 private:
  std::uint32_t bits_;
};

analysis::Request request_of(Choices& choices, const Profile& profile) {
  analysis::Request request;
  request.naming = {choices.flag(), choices.flag(), choices.flag(), choices.flag()};
  request.full = request.naming.lines;
  request.physical = choices.rare_flag();
  if (choices.rare_flag()) request.period = {1ms, 100ms};
  if (choices.rare_flag()) request.filter.exclude = {"*x*"};
  if (choices.rare_flag()) request.callers = "*a*";
  if (choices.flag() && !profile.events.empty()) {
    request.events = {profile.events[choices.below(profile.events.size())].name};
  }
  return request;
}

void annotate(const analysis::Report& report, bool is_whole, exports::Output& out) {
  if (report.profile.events.empty()) return;
  const profile::Event& event = report.profile.events.front();
  program::Sources sources({});
  const analysis::Annotator annotator(report, event, sources);
  for (const recording::Code& code : report.profile.codes) {
    const std::string& method = report.profile.methods[raw(code.method)].name;
    exports::write_annotation(annotator.annotate(method, {3, is_whole}), event.name, out);
  }
}

}  // namespace

void use_profile(Profile profile, std::uint32_t choice_bits) {
  check_promises(profile);
  Choices choices(choice_bits);
  const exports::Format& format = exports::format_named(formats[choices.below(formats.size())]);
  enum class Command : std::uint8_t { report, annotate, diff, report_merged };
  const auto command = Command(choices.below(4));
  analysis::Request request = request_of(choices, profile);
  const Fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  exports::Output out(nowhere.get(), "nowhere");

  if (command == Command::annotate) {
    annotate(analysis::make_report(std::move(profile), request), choices.flag(), out);
  } else if (command == Command::diff) {
    const exports::WriteDiff write = exports::diff_writer(formats[choices.below(3)]);
    write(analysis::make_diff(profile, profile, request), out);
  } else {
    if (command == Command::report_merged) profile = profile::merge({profile, profile});
    exports::fit_request(request, format, profile);
    format.write(analysis::make_report(std::move(profile), request), out);
  }
}

}  // namespace jitsight::fuzzing
