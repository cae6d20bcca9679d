#include "export/sites.h"

#include <fmt/core.h>

#include "analysis/live.h"
#include "export/overview.h"

namespace jitsight::exports {
namespace {

constexpr std::size_t site_rows = 20, type_rows = 10;

}  // namespace

std::uint64_t rounded(std::uint64_t count) {
  std::uint64_t step = 1;
  while (count / step >= 1000) step *= 10;
  return (count + step / 2) / step * step;
}

std::string describe_weight(std::uint64_t weight, WeightUnit unit) {
  if (unit == WeightUnit::samples) return grouped(weight);
  const bool is_size = unit == WeightUnit::bytes;
  const auto names =
      is_size ? std::array{"B", "KiB", "MiB", "GiB"} : std::array{"ns", "us", "ms", "s"};
  const double step = is_size ? 1024 : 1000;
  auto value = double(weight);
  std::size_t power = 0;
  for (; value >= step && power + 1 < names.size(); ++power) value /= step;
  return fmt::format("{:.{}f} {}", value, power == 0 ? 0 : 1, names[power]);
}

std::string describe_line(const analysis::Report& report, analysis::FrameIndex index) {
  const profile::Frame& frame = report.profile.frames[raw(index)];
  const profile::Method& method = report.profile.method_of(frame);
  const std::string& name = report.request.naming.signatures ? method.signature : method.name;
  if (frame.line == 0) return name;
  return fmt::format("{} ({}:{})", name, method.file.empty() ? "?" : method.file, frame.line);
}

std::string describe_total(const profile::Event& event, const analysis::Summary& summary,
                           const analysis::Sites& sites) {
  const std::string weight = describe_weight(summary.samples, event.unit);
  if (event.unit == WeightUnit::nanoseconds) {
    return fmt::format("about {} of waiting for locks, in {}", weight,
                       counted(rounded(sites.count), "wait"));
  }
  return fmt::format(
      "about {} {}, in {}", weight,
      event.name != "live" ? "allocated"
      : event.count("held-until-exit") > 0
          ? "allocated during the recording and reachable at or shortly before its end"
      : analysis::is_examined(event) ? "allocated during the recording and reachable at its end"
                                     : "outlived a collection, and not yet examined",
      counted(rounded(sites.count), "object"));
}

std::string describe_sites(const analysis::Report& report, const profile::Event& event,
                           const analysis::Summary& summary, const analysis::Sites& sites) {
  const bool is_lock = event.unit == WeightUnit::nanoseconds;
  std::string text;
  const auto add_table = [&](std::string_view title, std::string_view heading, const auto& rows,
                             std::size_t limit, auto name_of_row) {
    constexpr std::string_view columns = "{:>8}{:>12}{:>16}{:>9}  {}\n";
    text += fmt::format("\n{} ({}{})\n", title, event.name,
                        analysis::is_examined(event) ? "" : ", not yet examined");
    text += fmt::format(columns, "share", is_lock ? "time" : "bytes", is_lock ? "waits" : "objects",
                        "samples", heading);
    for (const auto& row : std::span(rows).first(std::min(limit, rows.size()))) {
      text += fmt::format(columns, percent(row.weight, summary.samples),
                          describe_weight(row.weight, event.unit), grouped(rounded(row.count)),
                          grouped(row.samples), name_of_row(row));
    }
    if (rows.size() > limit)
      text += fmt::format("{:47}... and {} more\n", "", grouped(rows.size() - limit));
  };
  add_table("By your nearest line", is_lock ? "lock, and where" : "type, and where", sites.sites,
            site_rows, [&](const analysis::Site& site) {
              const bool has_frames =
                  report.profile.stacks[raw(site.where.stack)].parent != StackId{};
              return site.type + (has_frames ? " at " + describe_line(report, site.where.blamed)
                                             : ", by the JVM");
            });
  add_table(is_lock ? "By class of lock" : "By type", is_lock ? "lock" : "type", sites.types,
            type_rows, [](const analysis::TypeTotal& type) { return type.type; });
  return text;
}

}  // namespace jitsight::exports
