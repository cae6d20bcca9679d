#include "agent/core/mappings.h"

#include "base/file.h"
#include "base/text.h"

namespace jitsight::agent {

// A line is "BEGIN-END rwxp OFFSET DEVICE INODE PATH".
std::vector<Mapping> read_mappings() {
  const std::string text = read_file("/proc/self/maps").value_or("");
  const auto hex = [](std::string_view digits) {
    return parse_integer<std::uint64_t>(digits, 16).value_or(0);
  };
  std::vector<Mapping> mappings;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() < 5) continue;
    const std::size_t dash = words[0].find('-');
    const AddressRange range{{hex(words[0].substr(0, dash))}, {hex(words[0].substr(dash + 1))}};
    // The file is read in pieces, between which mappings may change.
    if (!mappings.empty() && range.begin < mappings.back().range.end) continue;
    mappings.push_back({range, words[1].starts_with('r'), contains(words[1], "w"),
                        words[1].ends_with('s'), hex(words[2]),
                        words.size() > 5 ? std::string(words[5].begin(), line.end()) : ""});
  }
  return mappings;
}

const Mapping* find_mapping(std::span<const Mapping> mappings, Address address) {
  const auto found = std::ranges::upper_bound(mappings, address, {},
                                              [](const Mapping& one) { return one.range.end; });
  return found != mappings.end() && found->range.contains(address) ? &*found : nullptr;
}

}  // namespace jitsight::agent
