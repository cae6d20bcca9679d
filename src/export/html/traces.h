#pragma once

#include "analysis/core/report.h"
#include "export/output.h"

namespace jitsight::exports::html {

// The traced calls in the page's data.
class Calls {
 public:
  explicit Calls(const analysis::Report& report);

  // Writes the members "traces", "calls" and "safepoints".
  void write(Output& out) const;

  // The page's number for the innermost traced call around a span, from 1. 0 if there is none.
  std::uint32_t around(profile::SpanId span) const;

 private:
  const analysis::Report& report_;
  std::vector<std::optional<std::uint32_t>> traces_;  // By traced method.
  std::vector<std::uint32_t> numbers_;                // By span.
};

}  // namespace jitsight::exports::html
