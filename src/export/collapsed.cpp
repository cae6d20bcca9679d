#include "base/error.h"
#include "export/formats.h"

namespace jitsight::exports {
namespace {

using Node = analysis::CallTree::Node;

// Each line repeats its callers, so a small tree can fill a disk.
void check_size(const analysis::CallTree& tree, const std::vector<std::string>& texts) {
  constexpr std::uint64_t max_bytes = std::uint64_t{64} << 30;
  std::vector<std::uint32_t> lines(tree.size());
  std::uint64_t bytes = 0;
  for (auto i = analysis::CallTree::Index(tree.size() - 1); i > 0; --i) {
    lines[i] += tree[i].self > 0;
    lines[tree[i].parent] += lines[i];
    bytes += lines[i] * (texts[tree[i].key].size() + 1);
  }
  if (bytes <= max_bytes) return;
  throw Error(
      "the collapsed stacks are over the limit of 64 GiB. Narrow the report with --from and --to, "
      "or choose pprof.");
}

}  // namespace

void write_collapsed(const analysis::Report& report, Output& out) {
  if (report.profile.events.empty()) return;
  const auto& texts = report.labels.texts;
  std::string path;  // Each frame is followed by ';'.
  const auto enter = [&](const Node& node) {
    path += texts[node.key];
    if (node.self > 0) {
      out.write(path);
      out.write(" ");
      out.write_number(node.self);
      out.write("\n");
    }
    path += ';';
  };
  const auto leave = [&](const Node& node) {
    path.resize(path.size() - texts[node.key].size() - 1);
  };
  const auto tree = report.focused_tree(report.profile.events.front(), analysis::FoldBy::label);
  check_size(tree, texts);
  tree.walk(enter, leave);
}

}  // namespace jitsight::exports
