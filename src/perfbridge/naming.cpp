#include "perfbridge/naming.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace jitsight::perfbridge {
namespace {

struct Switch {
  std::string_view word;
  bool Naming::*member;
};

constexpr auto switches = std::to_array<Switch>({
    {"msig", &Naming::msig},
    {"sourcepos", &Naming::sourcepos},
    {"dottedclass", &Naming::dottedclass},
    {"cleanclass", &Naming::cleanclass},
    {"unfold", &Naming::unfold},
    {"unfoldsimple", &Naming::unfoldsimple},
    {"unfoldall", &Naming::unfoldall},
    {"use_semicolon_unfold_delimiter", &Naming::use_semicolon_unfold_delimiter},
    {"annotate_java_frames", &Naming::annotate_java_frames},
    {"debug_dump_unfold_entries", &Naming::debug_dump_unfold_entries},
});

std::string dotted(std::string holder) {
  std::ranges::replace(holder, '/', '.');
  return holder;
}

// perf skips a line whose name is shorter than three characters (dso__load_perf_map).
std::string stub_name(const Code& code) {
  return printable(code.stub_name.size() < 3 ? "stub " + code.stub_name : code.stub_name);
}

std::string spell(const Method& method, const Naming& naming) {
  const std::string holder = naming.dottedclass ? dotted(method.holder) : method.holder;
  std::string name = (naming.cleanclass ? holder : "L" + holder + ";") + "::" + method.name;
  if (naming.msig) name += method.descriptor;
  if (naming.sourcepos && !method.source_file.empty() && method.first_line != 0) {
    name += "(" + method.source_file + ":" + std::to_string(method.first_line) + ")";
  }
  return printable(name);
}

std::string spell_inlined(std::span<const Frame> frames, const std::vector<std::string>& methods,
                          const Naming& naming) {
  if (!naming.unfoldall) {
    const std::string& innermost = methods[frames.front().method];
    return naming.unfoldsimple || frames.size() == 1 ? innermost : innermost + " in " + methods[0];
  }
  std::string name;
  name.reserve(64 * frames.size());
  for (std::size_t i = frames.size(); i-- > 0;) {
    const bool is_root = name.empty();
    if (!is_root) name += naming.use_semicolon_unfold_delimiter ? ";" : "->";
    name += methods[frames[i].method];
    if (naming.annotate_java_frames) name += is_root ? "_[j]" : "_[i]";
  }
  return name;
}

}  // namespace

bool Naming::set(std::string_view word) {
  const auto* found = std::ranges::find(switches, lower_case(word), &Switch::word);
  if (found == switches.end()) return false;
  this->*found->member = true;
  return true;
}

std::string Naming::to_string() const {
  std::string words;
  for (const auto& [word, member] : switches) {
    if (this->*member) (words += words.empty() ? "" : ",") += word;
  }
  return words;
}

std::string Naming::choices() {
  std::string words;
  for (const Switch& choice : switches) (words += words.empty() ? "" : ", ") += choice.word;
  return words;
}

std::vector<NamedRange> map_entries(const Code& code, const Naming& naming) {
  if (code.methods.empty()) return {{code.range, stub_name(code)}};
  std::vector<std::string> methods;
  for (const Method& method : code.methods) methods.push_back(spell(method, naming));
  if (!naming.unfolds() || code.stretches.empty()) {
    return {{code.range, methods[0] + (naming.annotate_java_frames ? "_[j]" : "")}};
  }

  std::vector<NamedRange> entries;
  std::span<const Frame> last_frames;
  const auto extend_to = [&](Address end, std::span<const Frame> frames) {
    constexpr std::array<Frame, 1> root_alone{};
    const Address begin = entries.empty() ? code.range.begin : entries.back().range.end;
    if (end <= begin) return;
    // Most stretches differ from the one before in their lines alone.
    if (!entries.empty() &&
        std::ranges::equal(frames, last_frames, {}, &Frame::method, &Frame::method)) {
      entries.back().range.end = end;
      return;
    }
    last_frames = frames;
    std::string name = spell_inlined(frames.empty() ? root_alone : frames, methods, naming);
    if (!entries.empty() && entries.back().name == name) {
      entries.back().range.end = end;
    } else {
      entries.push_back({{begin, end}, std::move(name)});
    }
  };
  for (const Stretch& stretch : code.stretches) extend_to(stretch.end, code.frames_of(stretch));
  extend_to(code.range.end, {});
  return entries;
}

std::string jitdump_name(const Code& code) {
  if (code.methods.empty()) return stub_name(code);
  const Method& method = code.methods.front();
  return printable(dotted(method.holder) + "." + method.name + method.descriptor);
}

std::string source_path(const Method& method) {
  // The class file may give any text, and it must not lead out of the package's folder.
  const std::string_view file = base_name(method.source_file);
  if (file.empty() || file == "." || file == "..") return "";
  return printable(method.holder.substr(0, method.holder.rfind('/') + 1) += file);
}

}  // namespace jitsight::perfbridge
