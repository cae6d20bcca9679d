// How code is named for perf. Every name is one line of text, whatever the program calls things.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "perfbridge/code.h"

namespace jitsight::perfbridge {

// perf-map-agent's options, under its names for them.
struct Naming {
  static constexpr std::string_view separators = ", \t\r\n;:+|";

  // False if `word` is none of them.
  bool set(std::string_view word);
  std::string to_string() const;
  static std::string choices();

  bool unfolds() const {
    return unfold || unfoldsimple || unfoldall || use_semicolon_unfold_delimiter ||
           debug_dump_unfold_entries;
  }
  bool operator==(const Naming&) const = default;

  bool msig = false, sourcepos = false, dottedclass = false, cleanclass = false;
  bool unfold = false, unfoldsimple = false, unfoldall = false;
  bool use_semicolon_unfold_delimiter = false, annotate_java_frames = false;
  bool debug_dump_unfold_entries = false;
};

struct NamedRange {
  AddressRange range;
  std::string name;
};

// They tile the code, and neighbours have different names.
std::vector<NamedRange> map_entries(const Code& code, const Naming& naming);

// "demo.App$Job.run(Ljava/lang/String;)V", or a stub's name.
std::string jitdump_name(const Code& code);

// "demo/App.java", or "" if the class names no file.
std::string source_path(const Method& method);

}  // namespace jitsight::perfbridge
