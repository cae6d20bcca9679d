// The output formats. The namespace is not the folder's name, which is a keyword.
#pragma once

#include <string_view>

#include "analysis/report.h"
#include "export/output.h"

namespace jitsight::exports {

// Each of these is in the file of its format.
void write_text(const analysis::Report& report, Output& out);
void write_json(const analysis::Report& report, Output& out);
void write_collapsed(const analysis::Report& report, Output& out);
void write_html(const analysis::Report& report, Output& out);

// A still flame graph, for the scripts of perf-map-agent. It is no format of `report`.
void write_svg(const analysis::Report& report, Output& out);

struct Format {
  std::string_view name;
  std::string_view extensions;  // Separated by spaces.
  void (*write)(const analysis::Report&, Output&);
  bool holds_warnings, holds_several_events;
};

// Both throw an Error that lists the choices. A path with no extension gets text.
const Format& format_named(std::string_view name);
const Format& format_of_file(std::string_view path);

}  // namespace jitsight::exports
