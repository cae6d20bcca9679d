#include <algorithm>

#include "export/formats.h"
#include "export/text/overview.h"

namespace jitsight::exports {
namespace {

using analysis::CallTree;
using profile::Kind;

constexpr double page_width = 1200, narrowest_box = 0.1, letter_width = 7.3;
constexpr std::size_t row_height = 17;

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  }
  return safe;
}

// Cut between characters, since half of one would make the whole file invalid.
std::string fitted(const std::string& text, double width) {
  auto room = std::size_t(std::max(width - 4, 0.0) / letter_width);
  if (text.size() <= room) return text;
  if (room < 4) return "";
  for (room -= 2; room > 0 && (text[room] & 0xc0) == 0x80;) --room;
  return text.substr(0, room) + "..";
}

// The colours of the HTML report.
std::string_view colour_of(Kind kind) {
  switch (kind) {
    case Kind::interpreted: return "#cdb9f2";
    case Kind::c1:
    case Kind::c2:
    case Kind::compiled: return "#79cf8f";
    case Kind::inlined: return "#8fd6e6";
    case Kind::stub: return "#d9c3ad";
    case Kind::native: return "#f4a3a3";
    case Kind::vm: return "#f5da78";
    case Kind::kernel: return "#f7ad63";
    default: return "#dadee4";
  }
}

struct Box {
  double x, width;
  std::size_t depth;
  const CallTree::Node* node;
};

std::vector<Box> lay_out(const CallTree& tree) {
  const double scale = page_width / double(std::max<std::uint64_t>(tree.total(), 1));
  std::vector<Box> boxes;
  std::vector<double> next_x{0};  // For each open frame, where its next callee goes.
  tree.walk(
      [&](const CallTree::Node& node) {
        const double x = next_x.back(), width = scale * double(node.total);
        if (width >= narrowest_box) boxes.push_back({x, width, next_x.size(), &node});
        next_x.back() += width;
        next_x.push_back(x);
      },
      [&](const CallTree::Node&) { next_x.pop_back(); });
  return boxes;
}

}  // namespace

void write_svg(const analysis::Report& report, Output& out) {
  const CallTree tree = report.profile.events.empty()
                            ? CallTree()
                            : report.tree(report.profile.events.front(), analysis::FoldBy::frame);
  const std::vector<Box> boxes = lay_out(tree);
  const std::size_t rows = boxes.empty() ? 1 : std::ranges::max(boxes, {}, &Box::depth).depth;
  out.print(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {} {}\" font-family=\"monospace\" "
      "font-size=\"12\">\n",
      page_width, rows * row_height);
  for (const Box& box : boxes) {
    const analysis::ShownFrame& frame = report.labels.frames[box.node->key];
    const std::string& name = report.labels.text(frame.label);
    const std::size_t y = (rows - box.depth) * row_height;
    out.print(
        "<g><title>{} ({}, {})</title><rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"{}\" "
        "fill=\"{}\" stroke=\"white\" stroke-width=\"0.4\"/><text x=\"{:.1f}\" "
        "y=\"{}\">{}</text></g>\n",
        escaped(name), counted(box.node->total, "sample"), percent(box.node->total, tree.total()),
        box.x, y, box.width, row_height, colour_of(frame.kind), box.x + 2, y + 12,
        escaped(fitted(name, box.width)));
  }
  out.write("</svg>\n");
}

}  // namespace jitsight::exports
