#include "export/text/spans.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/core/spans.h"
#include "export/json/parts.h"
#include "export/text/overview.h"

namespace jitsight::exports {
namespace {

using profile::SpanId;

constexpr std::size_t table_rows = 10, listed_spans = 1000;

bool has_spans(const profile::Event& event) { return !event.has_accesses(); }

double start_of(const profile::Profile& profile, const profile::Span& span) {
  return to_seconds(profile.sources[span.source].start) + to_seconds(span.start);
}

// `text_of(index)` for each event that has spans, each in its column.
template <typename TextOf>
std::string cells(const profile::Profile& profile, TextOf text_of) {
  std::string row;
  for (std::size_t i = 0; i < profile.events.size(); ++i) {
    const profile::Event& event = profile.events[i];
    if (!has_spans(event)) continue;
    row += fmt::format("{:>{}}", text_of(i), std::max<std::size_t>(11, event.name.size() + 2));
  }
  return row;
}

// What the samples stand for, so that it compares with the span's length.
std::string describe_amount(const profile::Event& event, std::uint64_t weight) {
  if (weight == 0) return "";
  if (event.unit != WeightUnit::samples) return describe_weight(weight, event.unit);
  const double amount =
      double(weight) * double(event.period ? event.period : event.interval.count());
  if (amount == 0 || amount > double(INT64_MAX / 2)) return counted(weight, "sample");
  return event.period != 0 ? grouped(std::uint64_t(amount))
                           : describe_weight(std::uint64_t(amount), WeightUnit::nanoseconds);
}

std::string describe_row(const profile::Profile& profile, const analysis::SpanTotal& total) {
  const profile::Span& span = profile.spans[raw(total.span)];
  const std::string length =
      (span.is_open ? ">" : "") + describe_weight(span.length.count(), WeightUnit::nanoseconds);
  const std::string amounts = cells(
      profile, [&](std::size_t i) { return describe_amount(profile.events[i], total.weights[i]); });
  return fmt::format("{:>10}{:>10.3f} s{}  {}{}\n", length, start_of(profile, span), amounts,
                     span.name,
                     span.parent == SpanId{} ? "" : "  in " + profile.spans[raw(span.parent)].name);
}

}  // namespace

std::string describe_spans(const analysis::Report& report) {
  const profile::Profile& profile = report.profile;
  const auto ranking = analysis::rank_spans(profile, report.request.filter.spans, table_rows);
  if (ranking.count == 0) return "";
  std::string text = fmt::format(
      "\nLongest spans, of {} with samples. --span selects one.\n{:>10}{:>12}{}  span\n",
      grouped(ranking.count), "length", "start",
      cells(profile, [&](std::size_t i) { return profile.events[i].name; }));
  for (const analysis::SpanTotal& total : ranking.longest) text += describe_row(profile, total);
  if (report.request.filter.spans.selects()) return text;
  return text + fmt::format("{:22}{}  of all samples are in a span\n", "",
                            cells(profile, [&](std::size_t i) {
                              return percent(ranking.in_spans[i], report.summaries[i].samples);
                            }));
}

void add_spans(Json& root, const analysis::Report& report) {
  const profile::Profile& profile = report.profile;
  if (profile.spans.size() == 1) return;
  const auto ranking = analysis::rank_spans(profile, report.request.filter.spans, listed_spans);
  const auto by_event = [&](auto value_of) {
    Json values = Json::object();
    for (std::size_t i = 0; i < profile.events.size(); ++i) {
      if (has_spans(profile.events[i])) values[profile.events[i].name] = value_of(i);
    }
    return values;
  };
  Json& spans = root["spans"];
  spans["count"] = ranking.count;
  spans["share"] = by_event([&](std::size_t i) {
    return analysis::share(ranking.in_spans[i], report.summaries[i].samples);
  });
  Json& longest = spans["longest"] = Json::array();
  for (const analysis::SpanTotal& total : ranking.longest) {
    const profile::Span& span = profile.spans[raw(total.span)];
    Json& entry = longest.emplace_back();
    entry["id"] = span.name;
    entry["parent"] = span.parent == SpanId{} ? Json() : Json(profile.spans[raw(span.parent)].name);
    entry["file"] = profile.sources[span.source].path;
    entry["start_seconds"] = start_of(profile, span);
    entry["seconds"] = to_seconds(span.length);
    entry["open"] = span.is_open;
    entry["weights"] = by_event([&](std::size_t i) { return total.weights[i]; });
  }
}

}  // namespace jitsight::exports
