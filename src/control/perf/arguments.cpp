#include "control/perf/arguments.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::control {
namespace {

using namespace std::string_view_literals;

// perf's options that take the next word. Any other bare word starts the command.
constexpr std::string_view record_letters = "cCDeFGjkmrtu", top_letters = "cCdDeEfFGjkmMrstuw";
constexpr std::array names_with_value{
    "--event"sv,      "--filter"sv,    "--tid"sv,           "--uid"sv,       "--freq"sv,
    "--count"sv,      "--cpu"sv,       "--mmap-pages"sv,    "--realtime"sv,  "--call-graph"sv,
    "--cgroup"sv,     "--delay"sv,     "--branch-filter"sv, "--clockid"sv,   "--sort"sv,
    "--fields"sv,     "--entries"sv,   "--max-size"sv,      "--max-stack"sv, "--proc-map-timeout"sv,
    "--vmlinux"sv,    "--dsos"sv,      "--comms"sv,         "--symbols"sv,   "--percent-limit"sv,
    "--affinity"sv,   "--control"sv,   "--synth"sv,         "--objdump"sv,   "--count-filter"sv,
    "--mmap-flush"sv, "--percentage"sv};

class Scanner {
 public:
  Scanner(const std::vector<std::string>& words, PerfMode mode)
      : words_(words), letters_with_value_(mode == PerfMode::top ? top_letters : record_letters) {}

  PerfArguments scan() {
    while (next_ < words_.size() && words_[next_] != "--" && words_[next_].starts_with('-')) {
      const std::string& word = words_[next_++];
      word.starts_with("--") ? take_long(word) : take_letters(word);
    }
    if (next_ < words_.size() && words_[next_] == "--") ++next_;
    found_.command.assign(words_.begin() + std::ptrdiff_t(next_), words_.end());
    return found_;
  }

 private:
  std::string next_value(const std::string& option) {
    if (next_ == words_.size() || trim(words_[next_]).empty()) {
      throw Error(in_quotes(option) + " needs a value. Give it one, or leave it out.");
    }
    return words_[next_++];
  }

  void add_targets(const std::string& list) {
    for (const std::string_view target : split(list, ',')) found_.targets.emplace_back(target);
    if (found_.targets.empty()) throw Error("-p needs a pid or a name. 'jitsight ps' lists them.");
  }

  void take_long(const std::string& word) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const bool joined = equals != std::string::npos;
    const auto value = [&] { return joined ? word.substr(equals + 1) : next_value(name); };
    for (const auto& [own, field] : {std::pair{"--output", &found_.output},
                                     {"--input", &found_.input},
                                     {"--raw-file", &found_.raw},
                                     {"--directory", &found_.directory},
                                     {"--duration", &found_.duration},
                                     {"--agent-verbose", &found_.verbose}}) {
      if (name == own) return void(*field = value());
    }
    if (name == "--force") return void(found_.force = true);
    if (name == "--pid") return add_targets(value());
    if (name == "--source") return found_.sources.push_back(value());
    if (name == "--map") return void(found_.map = joined ? value() : "");
    found_.help |= name == "--help";
    found_.all_cpus |= name == "--all-cpus";
    found_.for_perf.push_back(word);
    if (!joined && std::ranges::count(names_with_value, name) > 0) {
      found_.for_perf.push_back(next_value(name));
    }
    if (name != "--call-graph") return;
    found_.chooses_call_graph = true;
    found_.uses_lbr = contains(found_.for_perf.back(), "lbr");
  }

  // Letters may be run together, and the last may have its value joined to it: "-agF99".
  void take_letters(const std::string& word) {
    for (std::size_t i = 1; i < word.size(); ++i) {
      const char letter = word[i];
      const std::string option{'-', letter}, rest = word.substr(i + 1);
      const auto value = [&] { return rest.empty() ? next_value(option) : rest; };
      if (letter == 'p') return add_targets(value());
      if (letter == 'o') return void(found_.output = value());
      found_.help |= letter == 'h';
      found_.all_cpus |= letter == 'a';
      found_.chooses_call_graph |= letter == 'g';
      // These may have a value, but only a joined one.
      if (contains("ISz", {&letter, 1})) return found_.for_perf.push_back(option + rest);
      found_.for_perf.push_back(option);
      if (contains(letters_with_value_, {&letter, 1})) return found_.for_perf.push_back(value());
    }
  }

  const std::vector<std::string>& words_;
  const std::string_view letters_with_value_;
  std::size_t next_ = 0;
  PerfArguments found_;
};

}  // namespace

PerfArguments PerfArguments::parse(const std::vector<std::string>& words, PerfMode mode) {
  return Scanner(words, mode).scan();
}

}  // namespace jitsight::control
