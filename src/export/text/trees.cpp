#include "export/text/trees.h"

#include <fmt/format.h>

#include "analysis/core/figures.h"
#include "profile/names.h"

namespace jitsight::exports {
namespace {

using analysis::CallTree;
using analysis::Report;

constexpr std::uint64_t least_tree_percent = 2, least_focus_percent = 1;

// Of a long run of calls with no branch, only the two ends are shown.
constexpr std::size_t run_head = 4, run_tail = 7;

std::uint64_t least_weight(std::uint64_t total, std::uint64_t percent) {
  return std::max<std::uint64_t>(1, (total * percent + 99) / 100);
}

// Indents at branches only, so that deep stacks stay on the page.
class TreeWriter {
 public:
  struct Style {
    std::uint64_t samples, least;
    bool shows_self;
  };

  TreeWriter(const CallTree& tree, const analysis::Labels& labels, Style style)
      : tree_(tree), labels_(labels), style_(style) {}

  std::string write() {
    write_row("total", "self", "method");
    write_branches(tree_.heavy_children(0, style_.least), "");
    return std::move(text_);
  }

 private:
  void write_row(std::string_view total, std::string_view self, std::string_view text) {
    text_ += fmt::format("{:>8}", total);
    if (style_.shows_self) text_ += fmt::format("{:>8}", self);
    text_ += fmt::format("  {}\n", text);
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
  std::string text_;
};

}  // namespace

std::string_view measure_of(const profile::Event& event) {
  if (event.unit == WeightUnit::bytes) return "bytes";
  return event.unit == WeightUnit::samples && event.period != 0 ? "count" : "time";
}

std::string describe_call_tree(const Report& report, const profile::Event& event,
                               const CallTree& tree) {
  const std::uint64_t least = least_weight(tree.total(), least_tree_percent);
  return fmt::format("\nCall tree ({}), down to {}%. Each method calls the one below it.\n",
                     event.name, least_tree_percent) +
         TreeWriter(prune(tree, report.labels, least), report.labels, {tree.total(), least, true})
             .write();
}

std::string describe_own_tree(const Report& report, const profile::Event& event,
                              const CallTree& own, std::size_t lines) {
  for (const std::uint64_t percent : {2, 3, 5, 10, 20, 40}) {
    const std::string rows =
        TreeWriter(own, report.labels, {own.total(), least_weight(own.total(), percent), true})
            .write();
    const std::size_t count = std::ranges::count(rows, '\n');
    if (count == 1) break;
    if (count > lines) continue;
    return fmt::format(
        "\nCall tree ({}), down to {}%: own methods, with all below each library call folded into "
        "it.\n{}",
        event.name, percent, rows);
  }
  return "";
}

std::string describe_callers(const Report& report, const profile::Event& event,
                             std::uint64_t samples) {
  const CallTree tree = report.focused_tree(event, analysis::FoldBy::label);
  const std::string heading =
      fmt::format("\nCallers of {} ({})", profile::clean_text(*report.request.callers), event.name);
  if (tree.total() == 0) return heading + ": it is in none of these samples.\n";
  const std::uint64_t least = least_weight(tree.total(), least_focus_percent);
  return fmt::format("{}, down to {}% of its {}. Each method is called by the one below it.\n",
                     heading, least_focus_percent,
                     event.waste_kind() ? "waste" : measure_of(event)) +
         TreeWriter(invert(tree, least), report.labels, {samples, least, false}).write();
}

std::string describe_callees(const Report& report, const profile::Event& event,
                             const CallTree& tree) {
  const CallTree callees = callee_tree(tree, report.labels, report.focus);
  const std::string heading =
      fmt::format("\nCallees of {} ({})", profile::clean_text(*report.request.callees), event.name);
  if (callees.total() == 0) return heading + ": it is in none of these samples.\n";
  const std::uint64_t least = least_weight(callees.total(), least_focus_percent);
  return fmt::format("{}, down to {}% of its {}. Each method calls the one below it.\n", heading,
                     least_focus_percent, event.waste_kind() ? "waste" : measure_of(event)) +
         TreeWriter(callees, report.labels, {tree.total(), least, true}).write();
}

}  // namespace jitsight::exports
