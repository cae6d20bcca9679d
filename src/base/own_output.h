// Tells jitsight's earlier outputs from everyone else's files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jitsight {

// How every recording starts.
constexpr std::string_view recording_magic = "JITSIGHT";

enum class OutputKind : std::uint8_t { recording, report, perf_data };

enum class Origin : std::uint8_t {
  own,
  foreign,
  unknown,  // It may be a report in a format that other tools write too.
};

// For a regular file. An empty one counts as our own, since it holds nothing to lose.
Origin origin_of(const std::string& path, OutputKind kind);

// After the last write. The mark is an extended attribute, and lapses if the file is changed.
void mark_as_own_report(int file);

}  // namespace jitsight
