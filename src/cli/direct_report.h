// `record -o profile.html`: the recordings go to a private folder, and each then becomes a report.
#pragma once

#include <string>
#include <vector>

#include "control/record/recorder.h"
#include "export/formats.h"

namespace jitsight::cli {

class DirectReport {
 public:
  // Changes `settings` to record into the folder. Throws if the report could not be written.
  DirectReport(const exports::Format& format, Settings& settings);
  DirectReport(const DirectReport&) = delete;
  ~DirectReport();

  // Gives each recording the path of its report. One that cannot be reported stays, with a message.
  // False if there was such a one.
  bool write(std::vector<control::Recording>& recordings) const;

 private:
  void write(control::Recording& recording) const;

  const exports::Format& format_;
  const bool force_;
  std::string parent_, folder_;
};

}  // namespace jitsight::cli
