#include "export/formats.h"

namespace jitsight::exports {

void write_collapsed(const analysis::Report& report, Output& out) {
  using Node = analysis::CallTree::Node;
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
  report.focused_tree(report.profile.events.front(), analysis::FoldBy::label).walk(enter, leave);
}

}  // namespace jitsight::exports
