// What the formats of other tools share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/core/report.h"

namespace jitsight::exports {

// String 0 is the empty one.
class StringTable {
 public:
  std::uint32_t operator()(const std::string& text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.emplace_back(entry->first);
    return entry->second;
  }
  const std::vector<std::string_view>& texts() const { return texts_; }

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_{{"", 0}};
  std::vector<std::string_view> texts_{""};
};

// The methods that look alike in the report have one id.
inline MethodId shown_method(const analysis::Report& report, std::uint32_t frame_index) {
  return report.labels.frames[report.labels.of_frame[frame_index]].method;
}

inline const std::string& shown_name(const analysis::Report& report, MethodId id) {
  const profile::Method& method = report.profile.methods[raw(id)];
  return report.request.naming.signatures ? method.signature : method.name;
}

// "java/util/HashMap.java", which viewers look for under a source folder. For native code, the
// library.
std::string source_path(const profile::Method& method);

struct CoveredTime {
  Nanos start, length;  // `start` counts from 1970, and is 0 if it is unknown.
};

// From the start of the earliest recording to the end of the latest, less what --from and --to cut.
CoveredTime covered_time(const analysis::Report& report);

}  // namespace jitsight::exports
