#include "program/source_text.h"

#include <algorithm>
#include <cstdint>

#include "base/text.h"

namespace jitsight::program {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::size_t tab_width = 4;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string for_display(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  std::string shown;
  for (const char byte : line) {
    const bool may_cut = !continues_character(byte) || shown.size() >= max_line_bytes + 3;
    if (shown.size() >= max_line_bytes && may_cut) return shown + "...";
    if (byte == '\t') {
      shown.append(tab_width - shown.size() % tab_width, ' ');
    } else {
      shown += byte;
    }
  }
  return shown;
}

// `in_comment` carries a block comment from line to line.
std::string_view after_leading_comments(std::string_view line, bool& in_comment) {
  for (line = trim(line); in_comment || line.starts_with("/*"); line = trim(line)) {
    const std::size_t end = line.find("*/", in_comment ? 0 : 2);
    in_comment = end == std::string_view::npos;
    if (in_comment) return "";
    line.remove_prefix(end + 2);
  }
  return line;
}

}  // namespace

std::vector<std::string> split_source_lines(std::string_view bytes) {
  if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
  std::vector<std::string> lines;
  // A class file cannot name a later line.
  while (!bytes.empty() && lines.size() < UINT16_MAX) {
    const std::size_t end = std::min(bytes.size(), bytes.find_first_of("\r\n"));
    lines.push_back(for_display(bytes.substr(0, end)));
    bytes.remove_prefix(end);
    bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, bytes.size()));
  }
  return lines;
}

std::string declared_package(const std::vector<std::string>& lines) {
  constexpr std::string_view keyword = "package ";
  bool in_comment = false;
  for (const std::string& line : lines) {
    const std::string_view code = after_leading_comments(line, in_comment);
    if (code.starts_with(keyword)) {
      const std::string_view name = trim(code.substr(keyword.size()));
      return std::string(name.substr(0, name.find_first_of("; /")));
    }
    // Only annotations can come before the declaration.
    if (!code.empty() && !code.starts_with("//") && !code.starts_with('@')) break;
  }
  return "";
}

}  // namespace jitsight::program
