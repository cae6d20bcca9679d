#include <algorithm>

#include "export/formats.h"
#include "export/text/findings.h"
#include "export/text/overview.h"
#include "export/text/spans.h"
#include "export/text/trust.h"
#include "profile/names.h"

namespace jitsight::exports {
namespace {

using analysis::CallTree;
using analysis::FoldBy;
using analysis::Report;

constexpr std::size_t table_rows = 20;
constexpr std::uint64_t least_tree_percent = 2, least_caller_percent = 1;

// Of a long run of calls with no branch, only the two ends are shown.
constexpr std::size_t run_head = 4, run_tail = 7;

std::uint64_t least_weight(std::uint64_t total, std::uint64_t percent) {
  return std::max<std::uint64_t>(1, (total * percent + 99) / 100);
}

void write_overview(const Report& report, std::size_t index, Output& out) {
  const profile::Event& event = report.profile.events[index];
  const analysis::Summary& summary = report.summaries[index];
  std::string answer;
  for (const analysis::Findings& findings : report.findings[index]) answer += findings.answer;
  if (event.has_accesses()) {
    out.print("\n{}  {}\n", wrapped(event.name + ": " + answer, "", "    "),
              describe_sampling(report, index));
  } else {
    out.print("\n{}: {}\n  {}\n", event.name, describe_sampling(report, index),
              describe_quality(event, summary));
  }
  for (const std::string& line : describe_counts(event)) out.write(wrapped(line, "  ", "    "));
  if (event.has_accesses() || summary.samples == 0 || is_collapsed(event)) return;
  if (!answer.empty()) out.print("  {}\n", answer);
  if (!event.has_types())
    out.print("  {}\n  {}\n", describe_split(summary), describe_trust(report.trusts[index]));
}

// Several events may show one urgent thing, as wall and lock show a deadlock.
void write_urgent_findings(const Report& report, Output& out) {
  std::map<std::string, const analysis::Findings*> fullest;
  for (const auto& of_event : report.findings) {
    for (const analysis::Findings& findings : of_event) {
      if (!findings.is_urgent) continue;
      const analysis::Findings*& known = fullest[findings.list_key];
      if (!known || findings.list.size() > known->list.size()) known = &findings;
    }
  }
  for (const auto& [key, findings] : fullest) out.write(describe_findings(report, *findings));
}

// The commonest kind, with its share unless that is nearly all.
std::string describe_kind(const analysis::MethodTotal& method) {
  const auto* commonest = std::ranges::max_element(method.kinds);
  const auto kind = profile::Kind(commonest - method.kinds.begin());
  if (kind == profile::Kind::none) return "";
  const double part = analysis::share(*commonest, method.total);
  return part >= 0.995 ? std::string(name_of(kind))
                       : fmt::format("{} {:.0f}%", name_of(kind), 100 * part);
}

std::string_view measure_of(const profile::Event& event) {
  if (event.unit == WeightUnit::bytes) return "bytes";
  return event.unit == WeightUnit::samples && event.period != 0 ? "count" : "time";
}

void write_methods(const Report& report, std::size_t index, const CallTree& tree, Output& out) {
  const profile::Event& event = report.profile.events[index];
  const analysis::TrustSummary& trust = report.trusts[index];
  auto methods = rank_methods(tree, report.labels, report.request.sort);
  const bool by_self = report.request.sort == analysis::SortBy::self;
  if (by_self) std::erase_if(methods, [](const auto& method) { return method.self == 0; });
  out.print("\nHottest methods by {} {} ({})\n", by_self ? "self" : "total", measure_of(event),
            event.name);
  out.print("{:>8}{:>8}  {:<17}{}\n", "self", "total", "kind", "method");
  for (const auto& method : std::span(methods).first(std::min(table_rows, methods.size()))) {
    out.print("{:>8}{:>8}  {:<17}{}{}\n", percent(method.self, tree.total()),
              percent(method.total, tree.total()), describe_kind(method),
              report.labels.text(method.label),
              mark_trust(by_self ? trust.methods[raw(method.label)] : method.trusts));
  }
  if (methods.size() > table_rows) {
    out.print("{:35}... and {} more\n", "", grouped(methods.size() - table_rows));
  }
  const std::vector<std::string> repairs = describe_repairs(report, trust);
  if (repairs.empty()) return;
  out.print("\nWhere the JVM's debug info does not fit ({}). 'jitsight verify' tests these.\n",
            event.name);
  for (const std::string& line : repairs) out.print("{}\n", line);
}

void write_threads(const Report& report, const profile::Event& event, std::uint64_t samples,
                   Output& out) {
  const auto threads = rank_threads(event, report.labels);
  out.print("\nThreads ({})\n{:>8}  thread\n", event.name, "total");
  for (const auto& thread : std::span(threads).first(std::min(table_rows, threads.size()))) {
    out.print("{:>8}  {}\n", percent(thread.weight, samples), report.labels.text(thread.label));
  }
  if (threads.size() > table_rows) {
    out.print("{:10}... and {} more\n", "", grouped(threads.size() - table_rows));
  }
}

// Indents at branches only, so that deep stacks stay on the page.
class TreeWriter {
 public:
  struct Style {
    std::uint64_t samples, least;
    bool shows_self;
  };

  TreeWriter(const CallTree& tree, const analysis::Labels& labels, Style style, Output& out)
      : tree_(tree), labels_(labels), style_(style), out_(out) {}

  void write() {
    write_row("total", "self", "method");
    write_branches(tree_.heavy_children(0, style_.least), "");
  }

 private:
  void write_row(std::string_view total, std::string_view self, std::string_view text) {
    out_.print("{:>8}", total);
    if (style_.shows_self) out_.print("{:>8}", self);
    out_.print("  {}\n", text);
  }

  // This recurses once for each branching on a path, and each takes `least` from what remains.
  void write_branches(const std::vector<CallTree::Index>& branches, const std::string& indent) {
    for (const CallTree::Index branch : branches) {
      std::vector<CallTree::Index> run{branch}, next;
      while ((next = tree_.heavy_children(run.back(), style_.least)).size() == 1) {
        run.push_back(next.front());
      }
      const std::string inner = indent + (branch == branches.back() ? "   " : "│  ");
      write_run(run, indent + (branch == branches.back() ? "└─ " : "├─ "), inner);
      write_branches(next, inner);
    }
  }

  void write_run(const std::vector<CallTree::Index>& run, const std::string& first_indent,
                 const std::string& indent) {
    const auto may_skip = [&](std::size_t i) {
      return i >= run_head && i + run_tail < run.size() && tree_[run[i]].self < style_.least;
    };
    for (std::size_t i = 0; i < run.size(); ++i) {
      std::size_t end = i;
      while (may_skip(end)) ++end;
      if (end - i > 1) {
        write_row("", "", fmt::format("{}... {} frames", indent, grouped(end - i)));
        i = end;
      }
      const CallTree::Node& node = tree_[run[i]];
      write_row(percent(node.total, style_.samples),
                node.self == 0 ? "" : percent(node.self, style_.samples),
                (i == 0 ? first_indent : indent) + labels_.texts[node.key]);
    }
  }

  const CallTree& tree_;
  const analysis::Labels& labels_;
  Style style_;
  Output& out_;
};

void write_call_tree(const Report& report, const profile::Event& event, const CallTree& tree,
                     Output& out) {
  out.print("\nCall tree ({}), down to {}%. Each method calls the one below it.\n", event.name,
            least_tree_percent);
  const std::uint64_t least = least_weight(tree.total(), least_tree_percent);
  TreeWriter(prune(tree, report.labels, least), report.labels, {tree.total(), least, true}, out)
      .write();
}

void write_callers(const Report& report, const profile::Event& event, std::uint64_t samples,
                   Output& out) {
  const CallTree tree = report.focused_tree(event, FoldBy::label);
  out.print("\nCallers of {} ({})", profile::clean_text(*report.request.callers), event.name);
  if (tree.total() == 0) return out.write(": it is in none of these samples.\n");
  out.print(", down to {}% of its {}. Each method is called by the one below it.\n",
            least_caller_percent, event.waste_kind() ? "waste" : measure_of(event));
  const std::uint64_t least = least_weight(tree.total(), least_caller_percent);
  TreeWriter(invert(tree, least), report.labels, {samples, least, false}, out).write();
}

void write_stacks(const Report& report, std::size_t index, Output& out) {
  const profile::Event& event = report.profile.events[index];
  const CallTree tree = report.tree(report.shown(index), FoldBy::frame);
  // All that an allocation or a lock has of its own is its type, which the sites have given.
  if (!event.has_types() || report.request.sort != analysis::SortBy::self)
    write_methods(report, index, tree, out);
  write_call_tree(report, event, tree, out);
}

}  // namespace

void write_text(const Report& report, Output& out) {
  const std::vector<profile::Event>& events = report.profile.events;
  for (const std::string& line : describe_run(report)) out.print("{}\n", line);
  for (std::size_t i = 0; i < events.size(); ++i) write_overview(report, i, out);
  if (!report.profile.warnings.empty()) out.write("\n");
  for (const profile::Warning& warning : report.profile.warnings) {
    out.write(wrapped("warning (" + warning.code + "): " + warning.message, "", "  "));
  }

  write_urgent_findings(report, out);

  for (std::size_t i = 0; i < events.size(); ++i) {
    const profile::Event& shown = report.shown(i);
    const std::uint64_t samples =
        report.summaries[i].samples - (&shown == &events[i] ? 0 : report.waits[i]->idle);
    const auto& waste = report.wastes[i];
    for (const analysis::Findings& findings : report.findings[i]) {
      const bool is_replaced = report.request.callers && !findings.columns.empty();
      if (!findings.is_urgent && !is_replaced) out.write(describe_findings(report, findings));
    }
    if (samples == 0 || (waste && !waste->has_enough_verdicts())) continue;
    if (report.request.naming.threads) write_threads(report, shown, samples, out);
    if (report.request.callers) {
      write_callers(report, shown, samples, out);
    } else if (!events[i].has_accesses()) {
      write_stacks(report, i, out);
    }
  }
  out.write(describe_spans(report));
}

}  // namespace jitsight::exports
