#include "perfbridge/options.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::perfbridge {
namespace {

// perf-map-agent takes any separator. Returns the words that are not its options.
std::string take_naming_words(std::string_view item, Naming& naming, bool& found) {
  std::string words(item), others;
  std::ranges::replace_if(
      words,
      [](char c) {
        return contains(Naming::separators, {&c, 1});
      },
      ',');
  bool found_here = false;
  for (const std::string_view word : split(words, ',')) {
    if (naming.set(word)) {
      found_here = true;
    } else {
      (others += word) += ',';
    }
  }
  found |= found_here;
  return found_here ? others : std::string(item) + ",";
}

std::string parse_folder(const std::string& key, std::string_view value) {
  if (value.empty()) throw Error(key + ": the folder's name is empty. Give one, or leave it out.");
  return std::string(value);
}

}  // namespace

Verbosity parse_verbosity(std::string_view text) {
  constexpr std::array<std::string_view, 6> names{"off", "error", "warn", "info", "debug", "trace"};
  const std::string name = lower_case(trim(text));
  for (std::size_t level = 0; level < names.size(); ++level) {
    if (name == names[level] || name == std::to_string(level)) return Verbosity(level);
  }
  throw Error("verbose: " + in_quotes(text) +
              " is not a level. Give 0 to 5, or off, error, warn, info, debug or trace.");
}

std::optional<Nanos> parse_limit(std::string_view text) {
  if (trim(text) == "-1") return std::nullopt;
  return parse_duration(text, "duration");
}

Options Options::extract(std::string& options) {
  Options found;
  std::string rest;
  std::optional<std::string> duration;
  bool names_given = false, dump_implied = false, verbosity_given = false;
  for (const std::string_view item : split(options, ',')) {
    const std::size_t equals = item.find('=');
    const bool has_value = equals != std::string_view::npos;
    const std::string key = lower_case(trim(item.substr(0, equals)));
    const std::string_view value = has_value ? trim(item.substr(equals + 1)) : "";
    if (key == "perfmap" && !has_value) {
      found.map = true;
    } else if (key == "jitdump" && !has_value) {
      found.dump = true;
    } else if (key == "callgraphs" && !has_value) {
      found.for_call_graphs = true;
    } else if (key == "directory" || key == "sourceroot") {
      (key == "directory" ? found.directory : found.source_root) = parse_folder(key, value);
      dump_implied = true;
    } else if (key == "verbose") {
      found.verbosity = parse_verbosity(value);
      verbosity_given = true;
    } else if (key == "duration") {
      duration = value;
    } else if (has_value) {
      (rest += item) += ',';
    } else if (!key.empty()) {
      rest += take_naming_words(item, found.naming, names_given);
    }
  }
  found.older_tool = !found.any();
  found.map |= names_given;
  found.dump |= dump_implied || (!found.map && (verbosity_given || duration == "-1"));
  if (!found.any()) return {};
  if (duration) found.duration = parse_limit(*duration);
  options = rest;
  return found;
}

}  // namespace jitsight::perfbridge
