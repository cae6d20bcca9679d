// The pieces of the JSON inside a page. web/data.js describes it, and reads it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/core/call_tree.h"
#include "export/output.h"
#include "profile/profile.h"

namespace jitsight::exports::html {

// It holds no '<', so no name can end the script element around it.
std::string text(std::string_view plain);

// The values are JSON already.
using Members = std::initializer_list<std::pair<std::string_view, std::string>>;
std::string members(Members values);
inline std::string object(Members values) { return "{" + members(values) + "}"; }

template <typename Items, typename Format>
std::string list(const Items& items, Format format) {
  std::string json;
  for (const auto& item : items) (json += json.empty() ? "" : ",") += format(item);
  return "[" + json + "]";
}
inline std::string list(const std::vector<std::string>& values) {
  return list(values, [](const std::string& value) { return value; });
}

// Writes one more member of an object: a string of numbers. As an array they would take twice the
// room, and the browser several times as long.
class Packed {
 public:
  Packed(std::string_view key, Output& out);

  void add(std::uint64_t number);
  void finish();

 private:
  Output& out_;
  std::string pending_;
};

// Writes the members `nodes` and `tree`. Returns the page's number for each node.
std::vector<std::uint32_t> write_tree(const analysis::CallTree& tree, Output& out);

std::string unit_of(const profile::Event& event);
std::string title_of(const std::vector<profile::Source>& sources);
std::string warnings_of(const std::vector<profile::Warning>& warnings);

}  // namespace jitsight::exports::html
