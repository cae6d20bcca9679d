#include "control/process/java_options.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"

namespace jitsight::control {
namespace {

using Words = std::vector<std::string>;
using namespace std::string_view_literals;

constexpr std::size_t max_option_files = 32;

// These take their value as the next word.
constexpr std::array options_with_value{"-cp"sv,
                                        "-classpath"sv,
                                        "--class-path"sv,
                                        "-p"sv,
                                        "--module-path"sv,
                                        "--upgrade-module-path"sv,
                                        "--add-modules"sv,
                                        "--limit-modules"sv,
                                        "--add-exports"sv,
                                        "--add-opens"sv,
                                        "--add-reads"sv,
                                        "--patch-module"sv,
                                        "--enable-native-access"sv,
                                        "--source"sv};

constexpr std::array option_variables{"JAVA_TOOL_OPTIONS="sv, "JDK_JAVA_OPTIONS="sv,
                                      "_JAVA_OPTIONS="sv};

constexpr std::array file_prefixes{"@"sv, "-XX:Flags="sv, "-XX:VMOptionsFile="sv};

bool is_java(const Words& command_line) {
  return !command_line.empty() && base_name(command_line.front()) == "java";
}

// The word after the launcher's options. The application's arguments follow it.
Words::const_iterator find_main(const Words& command_line) {
  auto word = command_line.begin() + 1;
  for (; word != command_line.end() && !word->starts_with("--module="); ++word) {
    const bool is_value = std::ranges::count(options_with_value, word[-1]) > 0;
    if (!is_value && !word->starts_with('-') && !word->starts_with('@')) break;
  }
  return word;
}

void append_words(Words& words, std::string_view text) {
  char quote = 0;
  words.emplace_back();
  for (const char c : text) {
    if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? '\0' : c;
    } else if (c == '\n' || (!quote && (c == ' ' || c == '\t' || c == '\r'))) {
      quote = 0;
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
}

// The JDK's tools pass on the options that start with -J.
Words launcher_options(const Words& command_line) {
  if (is_java(command_line)) return {command_line.begin() + 1, find_main(command_line)};
  Words options;
  for (const std::string& word : command_line) {
    options.push_back(word.starts_with("-J") ? word.substr(2) : word);
  }
  return options;
}

}  // namespace

std::string main_of(const Words& command_line) {
  if (!is_java(command_line)) return "";
  const auto main = find_main(command_line);
  const auto names_file = [](const std::string& word) { return word.starts_with('@'); };
  if (main == command_line.end() || std::any_of(command_line.begin(), main, names_file)) return "";
  return main->starts_with("--module=") ? main->substr(main->find('=') + 1) : *main;
}

OptionSearch search_options(std::string_view option, const Words& command_line,
                            const Words& environment, const ReadFile& read) {
  Words pending = launcher_options(command_line);
  for (const std::string& variable : environment) {
    for (const std::string_view name : option_variables) {
      if (variable.starts_with(name)) append_words(pending, variable.substr(name.size()));
    }
  }
  OptionSearch search;
  std::set<std::string> files;
  while (!pending.empty()) {
    const std::string word = std::move(pending.back());
    pending.pop_back();
    search.found |= word.ends_with(option);
    for (const std::string_view prefix : file_prefixes) {
      if (!word.starts_with(prefix)) continue;
      const auto [file, is_new] = files.insert(word.substr(prefix.size()));
      if (!is_new) continue;
      if (const auto text = files.size() <= max_option_files ? read(*file) : std::nullopt) {
        append_words(pending, *text);
      } else {
        search.unreadable_file = *file;
      }
    }
  }
  return search;
}

}  // namespace jitsight::control
