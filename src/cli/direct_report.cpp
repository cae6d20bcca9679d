#include "cli/direct_report.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/report.h"
#include "cli/words.h"
#include "import/load.h"

namespace jitsight::cli {

DirectReport::DirectReport(const exports::Format& format, Settings& settings)
    : format_(format), force_(settings.force) {
  if (settings.detach || settings.limits.rotate) {
    throw Error(in_quotes(settings.file) +
                " names a report, which --detach and --rotate cannot "
                "write. Record to a .data file, and then run 'jitsight report -o " +
                shell_word(settings.file) + "'.");
  }
  check_writable(expand_file_pattern(settings.file, 0), {OutputKind::report, force_});
  const std::string name(base_name(settings.file));
  const std::string pattern = settings.file.substr(0, settings.file.size() - name.size());
  parent_ = expand_file_pattern(pattern, 0);
  folder_ = parent_ + ".jitsight-XXXXXX";
  if (!::mkdtemp(folder_.data()))
    throw Error("cannot write beside " + in_quotes(settings.file) + ": " + describe_errno() + ".");
  settings.file = pattern + std::string(base_name(folder_)) + "/" + name;
}

DirectReport::~DirectReport() { ::rmdir(folder_.c_str()); }

void DirectReport::write(control::Recording& recording) const {
  std::string path = parent_ + std::string(base_name(recording.path));
  if (recording.is_failure && !read_file(path, 1).value_or("").empty()) {
    recording.spared = path;
    path += ".failed";
  }
  const analysis::Report report = report_for(format_, import::load({recording.path}), {});
  path = write_whole_file(path, force_, [&](exports::Output& out) { format_.write(report, out); });
  ::unlink(recording.path.c_str());
  recording.path = path;
}

bool DirectReport::write(std::vector<control::Recording>& recordings) const {
  bool all_written = true;
  for (control::Recording& recording : recordings) {
    try {
      if (recording.has_file()) write(recording);
    } catch (const Error& error) {
      print_note(std::string(error.what()) + " The recording itself is kept.");
      all_written = false;
    }
  }
  return all_written;
}

}  // namespace jitsight::cli
