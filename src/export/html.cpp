// The viewer with its data inside. web/tree.js describes the data.
#include "base/text.h"
#include "export/findings.h"
#include "export/formats.h"
#include "export/json.h"
#include "export/overview.h"
#include "export/page.h"
#include "profile/names.h"

namespace jitsight::exports {
namespace {

using analysis::CallTree;
using analysis::Report;

// With no '<' in the data, no name can end the script element that holds it.
std::string embeddable(std::string_view text) {
  std::string safe;
  for (const char c : json_string(std::string(text))) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

template <typename Items, typename Format>
void write_list(std::string_view key, const Items& items, Format format, Output& out) {
  out.print(",\"{}\":[", key);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out.write(",");
    out.write(format(items[i]));
  }
  out.write("]");
}

template <typename Enum>
void write_names(std::string_view key, std::size_t count, Output& out) {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < count; ++i) names.push_back(name_of(Enum(i)));
  write_list(key, names, embeddable, out);
}

void write_stacks(const CallTree& tree, Output& out) {
  std::size_t depth = 0;
  std::vector<std::uint32_t> unwritten;
  std::string_view separator;
  const auto write = [&](std::uint64_t number) {
    out.write(separator);
    out.write_number(number);
    separator = ",";
  };
  const auto enter = [&](const CallTree::Node& node) {
    ++depth;
    unwritten.push_back(node.key);
    if (node.self == 0) return;
    write(depth - unwritten.size());
    write(unwritten.size());
    for (const std::uint32_t frame : unwritten) write(frame);
    write(node.self);
    unwritten.clear();
  };
  tree.walk(enter, [&](const CallTree::Node&) { --depth; });
}

// The words above an event's graph.
struct Heading {
  std::string sampling, quality, split, findings;
};

Heading heading_of(const Report& report, std::size_t index) {
  const profile::Event& event = report.profile.events[index];
  const analysis::Summary& summary = report.summaries[index];
  const auto& waste = report.wastes[index];
  if (!waste) {
    return {describe_sampling(event, summary), describe_quality(event, summary),
            describe_split(summary), ""};
  }
  std::string counts;
  for (const std::string& line : describe_counts(event))
    counts += (counts.empty() ? "" : " · ") + line;
  return {describe_verdicts(event, *waste), counts,
          describe_fraction(event, *waste) + ". The graph has the wasted accesses.",
          describe_findings(report, event, *waste)};
}

void write_event(const Report& report, std::size_t index, Output& out) {
  const profile::Event& event = report.profile.events[index];
  const CallTree tree = report.focused_tree(event, analysis::FoldBy::frame);
  const Heading heading = heading_of(report, index);
  out.print(
      R"({{"name":{},"sampling":{},"quality":{},"split":{},"findings":{},"nodes":{},"stacks":[)",
      embeddable(event.name), embeddable(heading.sampling), embeddable(heading.quality),
      embeddable(heading.split), embeddable(heading.findings), tree.size());
  write_stacks(tree, out);
  out.write("]}");
}

std::string title_of(const std::vector<profile::Source>& sources) {
  if (sources.size() > 1) return fmt::format("{} recordings", sources.size());
  const std::string& main = sources.front().process.main;
  return std::string(base_name(main.empty() ? sources.front().path : main));
}

std::string warning_of(const profile::Warning& warning) {
  return fmt::format("[{},{}]", embeddable(warning.code), embeddable(warning.message));
}

std::string frame_of(const analysis::ShownFrame& frame) {
  return fmt::format("[{},{},{}]", raw(frame.label), raw(frame.kind), raw(frame.trust));
}

}  // namespace

void write_html(const Report& report, Output& out) {
  const profile::Profile& profile = report.profile;
  std::vector<std::string> run = describe_run(report);
  if (const auto& callee = report.request.callers) {
    run.push_back("The graph has only the stacks that lead to " + profile::clean_text(*callee));
  }
  out.write(page_before_data);
  out.print("{{\"title\":{}", embeddable(title_of(profile.sources)));
  write_list("run", run, embeddable, out);
  write_list("warnings", profile.warnings, warning_of, out);
  write_names<profile::Kind>("kinds", profile::kind_count, out);
  write_names<profile::Trust>("trusts", profile::trust_count, out);
  write_list("labels", report.labels.texts, embeddable, out);
  write_list("frames", report.labels.frames, frame_of, out);
  out.write(",\"events\":[");
  for (std::size_t i = 0; i < profile.events.size(); ++i) {
    if (i > 0) out.write(",");
    write_event(report, i, out);
  }
  out.write("]}");
  out.write(page_after_data);
}

}  // namespace jitsight::exports
