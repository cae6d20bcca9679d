// The part of an agent's option string that asks for a perf map or a jitdump.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "perfbridge/naming.h"

namespace jitsight::perfbridge {

enum class Verbosity : std::uint8_t { off, error, warn, info, debug, trace };

struct Options {
  // Takes out its own options, and leaves the others in `options`. Throws on a bad value.
  static Options extract(std::string& options);

  bool any() const { return map || dump; }

  bool map = false, dump = false;
  bool older_tool = false;  // Neither `perfmap` nor `jitdump` is written out.
  Naming naming;
  std::string directory;    // Of the dump. Empty for the default.
  std::string source_root;  // Goes before the dump's source paths.
  Verbosity verbosity = Verbosity::warn;
  std::optional<Nanos> duration;  // 0: write the code that exists, and close.
  bool for_call_graphs = false;   // MessageType so if perf cannot walk this JVM's stacks.
};

// A number from 0 to 5, or its name.
Verbosity parse_verbosity(std::string_view text);

// Empty for -1, which stands for no limit.
std::optional<Nanos> parse_limit(std::string_view text);

}  // namespace jitsight::perfbridge
