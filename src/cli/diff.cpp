#include "analysis/diff.h"

#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/deliver.h"
#include "cli/report_options.h"
#include "cli/words.h"
#include "export/diff_formats.h"

namespace jitsight::cli {
namespace {

// 1 and 2 say that no comparison was made.
constexpr int over_the_limit = 3;

double parse_percent(const std::string& typed) {
  std::string_view text = trim(typed);
  if (text.ends_with('%')) text = trim(text.substr(0, text.size() - 1));
  double percent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), percent);
  if (error != std::errc{} || end != text.end() || !std::isfinite(percent) || percent < 0) {
    throw Error("--fail-over: " + in_quotes(typed) +
                " is not a percentage. Write it like 5 or 2.5.");
  }
  return percent;
}

// Names the first growth of each event that is over the limit.
bool is_over(const analysis::EventDiff& event, double limit) {
  const auto fails = [&](std::string_view what, std::string_view name,
                         const analysis::Change& change) {
    if (!change.is_significant() || 100 * change.size() <= limit) return false;
    say(fmt::format("{}: {} {} grew from {:.1f}% to {:.1f}%, which is over --fail-over {}.",
                    event.name, what, name, 100 * change.before, 100 * change.after, limit));
    return true;
  };
  for (const analysis::MethodChange& method : event.methods) {
    if (fails("the own share of", method.method, method.self)) return true;
    if (fails("the total share of", method.method, method.total)) return true;
  }
  return event.wasted && fails("the wasted", "fraction", *event.wasted);
}

// An empty recording must not pass a check that it cannot fail.
void check_has_samples(const analysis::Diff& diff) {
  for (const analysis::EventDiff& event : diff.events) {
    if (event.before.whole > 0 && event.after.whole > 0) return;
  }
  throw Error(
      "--fail-over has nothing to judge, because one side has no samples. Record for "
      "longer, or loosen the filters.");
}

int run(const Arguments& arguments) {
  const std::vector<std::string>& inputs = arguments.operands;
  if (inputs.size() != 2) {
    throw Error(
        fmt::format("diff compares two files, and was given {}. Write 'jitsight diff "
                    "BEFORE AFTER'.",
                    inputs.size()));
  }
  const analysis::Request request = request_of(arguments);
  const auto typed_limit = arguments.value("fail-over");
  const double limit = typed_limit ? parse_percent(*typed_limit) : 0;
  const exports::WriteDiff write = exports::diff_writer(format_of(arguments).name);
  const auto output = output_of(arguments, inputs);

  profile::Profile before = load_inputs({inputs[0]}, request);
  const analysis::Diff diff =
      analysis::make_diff(std::move(before), load_inputs({inputs[1]}, request), request);
  deliver(output, diff.after.profile.sources.front().process.pid,
          [&](exports::Output& out) { write(diff, out); });
  if (!typed_limit) return 0;
  check_has_samples(diff);
  bool failed = false;
  for (const analysis::EventDiff& event : diff.events) failed |= is_over(event, limit);
  return failed ? over_the_limit : 0;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Show which methods' shares changed by more than noise between two profiles.",
          .usage = "[OPTIONS] BEFORE AFTER",
          .options = with_report_options(
              {{"--fail-over", "PERCENT",
                "Exit with 3 if a share grew by over this many points, and beyond noise"},
               {"-e,--event", "EVENT", "Compare this event only", true},
               {"-f,--format", "FORMAT", "text (default), json or html"}}),
          .operands = Operands::files,
          .run = run};
}

}  // namespace jitsight::cli
