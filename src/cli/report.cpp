#include "cli/report.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/deliver.h"
#include "cli/report_options.h"
#include "cli/words.h"
#include "protocol/series.h"
#include "protocol/settings.h"

namespace jitsight::cli {
namespace {

// A file that is named twice would count twice.
void check_files_differ(const std::vector<std::string>& inputs) {
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& path : inputs) {
    struct stat file {};
    if (::stat(path.c_str(), &file) == 0 && !seen.emplace(file.st_dev, file.st_ino).second) {
      throw Error(in_quotes(path) + " is given twice. Name each recording once.");
    }
  }
}

int run(const Arguments& arguments) {
  const analysis::Request request = request_of(arguments);
  auto inputs = arguments.operands.empty() ? std::vector{Settings().file} : arguments.operands;
  if (!std::ranges::all_of(inputs, Series::is_blank)) std::erase_if(inputs, Series::is_blank);
  check_files_differ(inputs);
  const exports::Format& format = format_of(arguments);
  const auto output = output_of(arguments, inputs);

  const analysis::Report report = report_for(format, load_inputs(inputs, request), request);
  deliver(output, report.profile.sources.front().process.pid,
          [&](exports::Output& out) { format.write(report, out); });
  return 0;
}

}  // namespace

analysis::Report report_for(const exports::Format& format, profile::Profile profile,
                            analysis::Request request) {
  for (const std::string& note : exports::fit_request(request, format, profile)) print_note(note);
  analysis::Report report = analysis::make_report(std::move(profile), request);
  if (!format.holds_warnings) {
    for (const profile::Warning& warning : report.profile.warnings) {
      print_note(fmt::format("warning ({}): {}", warning.code, warning.message));
    }
  }
  return report;
}

Command report_command() {
  return {
      .name = "report",
      .summary = "Show where the time went, and what was wasted. Several recordings are merged.",
      .usage = "[OPTIONS] [FILE...]    (default: jitsight.data)",
      .options = with_report_options(
          {{"-e,--event", "EVENT", "Show this event only. A format for one takes the first.", true},
           {"-f,--format", "FORMAT",
            "text (default), json, collapsed, html, pprof, jfr, drcctprof or agent-data"}}),
      .operands = Operands::files,
      .run = run};
}

}  // namespace jitsight::cli
