#include "export/html/annotation.h"

#include <algorithm>

#include "analysis/annotate/annotation.h"
#include "export/html/data.h"

namespace jitsight::exports::html {
namespace {

using analysis::Report;
using std::to_string;

// Each costs a pass over all stacks. The limit holds twice: by self, and by total.
constexpr std::size_t max_methods = 20;
constexpr double least_share = 0.005;

// The hottest methods that have code to show, the heaviest callers that have source, and those of
// the findings.
std::vector<std::string> choose_methods(const Report& report, const analysis::CallTree& tree,
                                        const analysis::Labels& labels, const std::string& event,
                                        program::Sources& sources) {
  std::vector<const profile::Method*> of_label(labels.texts.size());
  for (const analysis::ShownFrame& frame : labels.frames) {
    if (frame.line != 0) of_label[raw(frame.label)] = &report.profile.methods[raw(frame.method)];
  }
  const auto has_source = [&](const profile::Method& method) {
    return !sources.empty() && !method.file.empty() &&
           !sources.find(analysis::package_of(method), method.file).lines.empty();
  };
  auto ranked = rank_methods(tree, labels, analysis::SortBy::self);
  std::vector<std::string> names;
  const auto choose = [&](std::uint64_t analysis::MethodTotal::*weight, bool needs_source) {
    std::ranges::stable_sort(ranked, std::greater(), weight);
    const std::size_t limit = names.size() + max_methods;
    for (const analysis::MethodTotal& total : ranked) {
      if (names.size() == limit || analysis::share(total.*weight, tree.total()) < least_share)
        break;
      const profile::Method* method = of_label[raw(total.label)];
      if (!method) continue;
      if ((needs_source || method->body.bytecodes.empty()) && !has_source(*method)) continue;
      const std::string& name = report.request.naming.signatures ? method->signature : method->name;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  };
  choose(&analysis::MethodTotal::self, false);
  choose(&analysis::MethodTotal::total, true);
  for (const analysis::Finding& finding : report.findings) {
    if (!finding.at) continue;
    const std::string& name =
        report.name_of(report.profile.method_of(report.profile.frames[raw(*finding.at)]));
    if (report.profile.events[finding.event].name == event && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  return names;
}

std::string bytecode_of(const analysis::AnnotatedBytecode& bytecode) {
  return object({{"bci", to_string(bytecode.bci)},
                 {"text", text(bytecode.text)},
                 {"total", to_string(bytecode.total)}});
}

std::string line_of(const analysis::AnnotatedLine& line) {
  std::vector<std::string> trust;
  for (std::size_t i = 0; i < profile::trust_count; ++i) {
    if (line.trusts[i] == 0) continue;
    trust.push_back(list({text(name_of(profile::Trust(i))), to_string(line.trusts[i])}));
  }
  return object({{"number", to_string(line.number)},
                 {"source", text(line.source)},
                 {"self", to_string(line.self)},
                 {"total", to_string(line.total)},
                 {"trust", list(trust)},
                 {"bytecodes", list(line.bytecodes, bytecode_of)}});
}

std::string instruction_of(const analysis::AnnotatedInstruction& row) {
  return object({{"offset", to_string(row.offset)},
                 {"text", text(row.text)},
                 {"weight", to_string(row.weight)},
                 {"trust", text(name_of(row.trust))},
                 {"line", to_string(row.line)},
                 {"origin", text(row.origin)},
                 {"bytecode", text(row.bytecode)},
                 {"remark", text(row.remark)},
                 {"followsGap", fmt::format("{}", row.follows_gap)}});
}

std::string call_of(const analysis::InlinedCall& call) {
  return object({{"depth", to_string(call.depth)},
                 {"method", text(call.method)},
                 {"line", to_string(call.line)},
                 {"total", to_string(call.total)},
                 {"hasRecord", fmt::format("{}", call.has_record)}});
}

std::string listing_of(const analysis::Listing& listing) {
  const std::string title =
      fmt::format("In {}, compilation {} by {}", listing.method, listing.compile_id,
                  listing.kind == profile::Kind::c1 ? "C1" : "C2");
  return object({{"title", text(title)},
                 {"weight", to_string(listing.weight)},
                 {"tree", list(listing.tree, call_of)},
                 {"instructions", list(listing.instructions, instruction_of)}});
}

}  // namespace

std::string annotations_of(const Report& report, const profile::Event& event,
                           const analysis::CallTree& tree, const analysis::Labels& labels) {
  program::Sources sources(report.request.sources);
  const auto has_code = [](const profile::Method& one) { return !one.body.bytecodes.empty(); };
  if (sources.empty() && std::ranges::none_of(report.profile.methods, has_code)) return "[]";
  std::uint64_t whole = 0;
  for (const profile::Sample& sample : event.samples) whole += sample.weight;
  const auto shown = whole < tree.total()
                         ? std::optional(fold(report.profile, event, labels,
                                              analysis::FoldBy::frame, report.focus))
                         : std::nullopt;
  const analysis::Annotator annotator(report, event, sources);
  return list(choose_methods(report, shown ? *shown : tree, labels, event.name, sources),
              [&](const std::string& method) {
                const analysis::Annotation annotation = annotator.annotate(method);
                return object({{"method", text(method)},
                               {"file", text(annotation.file)},
                               {"whole", to_string(annotation.whole)},
                               {"self", to_string(annotation.self)},
                               {"total", to_string(annotation.total)},
                               {"problem", text(annotation.source_problem)},
                               {"codeProblem", text(annotation.code_problem)},
                               {"lines", list(annotation.lines, line_of)},
                               {"listings", list(annotation.listings, listing_of)},
                               {"furtherListings", to_string(annotation.further_listings)}});
              });
}

}  // namespace jitsight::exports::html
