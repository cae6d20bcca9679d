#include "export/html/data.h"

#include "base/text.h"
#include "export/json/report.h"

namespace jitsight::exports::html {

std::string text(std::string_view plain) {
  std::string safe;
  for (const char c : json_string(std::string(plain))) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string members(Members values) {
  std::string json;
  for (const auto& [key, value] : values) {
    json += fmt::format("{}\"{}\":{}", json.empty() ? "" : ",", key, value);
  }
  return json;
}

Packed::Packed(std::string_view key, Output& out) : out_(out) { out.print(",\"{}\":\"", key); }

// Five bits to a digit, the lowest first. The upper half of the digits means that more follow.
void Packed::add(std::uint64_t number) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  constexpr std::size_t batch_bytes = 4096;
  for (; number >= 32; number /= 32) pending_ += digits[32 + number % 32];
  pending_ += digits[number];
  if (pending_.size() < batch_bytes) return;
  out_.write(pending_);
  pending_.clear();
}

void Packed::finish() { out_.write(pending_ + '"'); }

std::vector<std::uint32_t> write_tree(const analysis::CallTree& tree, Output& out) {
  using Node = analysis::CallTree::Node;
  out.print(",\"nodes\":{}", tree.size());
  Packed packed("tree", out);
  std::vector<std::uint32_t> numbers(tree.size()), unwritten;
  std::uint32_t depth = 0, count = 0;
  const auto enter = [&](const Node& node) {
    ++depth;
    numbers[&node - &tree[0]] = ++count;
    unwritten.push_back(node.key);
    if (node.first_child != 0) return;
    packed.add(depth - unwritten.size());
    packed.add(unwritten.size());
    for (const std::uint32_t key : unwritten) packed.add(key);
    unwritten.clear();
  };
  tree.walk(enter, [&](const Node&) { --depth; });
  packed.finish();
  return numbers;
}

std::string unit_of(const profile::Event& event) {
  return text(event.has_accesses() ? "accesses" : name_of(event.unit));
}

std::string title_of(const std::vector<profile::Source>& sources) {
  if (sources.size() > 1) return fmt::format("{} recordings", sources.size());
  const std::string& main = sources.front().process.main;
  return std::string(base_name(main.empty() ? sources.front().path : main));
}

std::string warnings_of(const std::vector<profile::Warning>& warnings) {
  return list(warnings, [](const profile::Warning& warning) {
    return list({text(warning.code), text(warning.message)});
  });
}

}  // namespace jitsight::exports::html
