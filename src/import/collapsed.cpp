#include "import/collapsed.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/id_map.h"
#include "base/text.h"
#include "profile/names.h"

namespace jitsight::import {
namespace {

using namespace profile;
using profile::Event;

using recording::PlaceKind;

constexpr auto npos = std::string_view::npos;

// The marks of async-profiler and of FlameGraph's scripts.
constexpr std::pair<std::string_view, Kind> kind_marks[] = {{"_[j]", Kind::compiled},
                                                            {"_[i]", Kind::inlined},
                                                            {"_[k]", Kind::kernel},
                                                            {"_[0]", Kind::interpreted},
                                                            {"_[1]", Kind::c1}};

Kind take_kind(std::string_view& frame) {
  for (const auto& [mark, kind] : kind_marks) {
    if (frame.size() <= mark.size() || !frame.ends_with(mark)) continue;
    frame.remove_suffix(mark.size());
    return kind;
  }
  return frame.starts_with("CompileBroker::") ? Kind::vm : Kind::none;
}

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

// "java/util/HashMap.get" becomes "java.util.HashMap.get". So does a perf map's
// "Ljava/util/HashMap;::get", whose ';' has become ':' and whose L may be gone. Paths and the names
// of other languages stay.
std::string in_java_spelling(std::string_view frame) {
  const std::string_view name = frame.substr(0, frame.find('('));
  const std::size_t colon = name.find(':'), end = colon != npos ? colon : name.rfind('.');
  if (end == npos || contains(name, " ") || name.starts_with('/')) return std::string(frame);
  const bool had_semicolon =
      name.substr(end).starts_with(":::") || name.substr(end).starts_with(":.");
  if (colon != npos && !had_semicolon && !name.substr(end).starts_with("::")) {
    // What follows is a line number.
    return in_java_spelling(name.substr(0, colon)) + std::string(frame.substr(colon));
  }
  std::string_view holder = name.substr(0, end);
  const bool has_package = holder.find_first_of(had_semicolon ? "/." : "/") != npos;
  if (colon != npos && holder.size() > 1 && holder[0] == 'L' &&
      (has_package ? !is_upper(holder[1]) : had_semicolon && is_upper(holder[1]))) {
    holder.remove_prefix(1);
  }
  const std::string dotted = java_class_name(holder);
  const bool is_class =
      had_semicolon || contains(holder, "$") ||
      (contains(holder, "/") && is_upper(dotted[dotted.rfind('.') + 1]) && !contains(holder, "."));
  const std::size_t method = frame.find_first_not_of(".:", end);
  if (!is_class || method == npos) return std::string(frame);
  return dotted + "." + std::string(frame.substr(method));
}

// async-profiler ends an allocation's stack in its type, with the mark of an inlined frame if it
// was made in a TLAB, and of a kernel frame if not. A lock's stack ends in a class with the first.
enum class TypeEvidence : std::uint8_t { none, possible, allocation };

TypeEvidence evidence_of_type(std::string_view leaf) {
  const Kind kind = take_kind(leaf);
  if (kind != Kind::inlined && kind != Kind::kernel) return TypeEvidence::none;
  if (leaf.ends_with("[]")) return TypeEvidence::allocation;
  const std::size_t simple = leaf.find_last_of("./") + 1;
  if (simple == leaf.size() || !is_upper(leaf[simple]) || contains(leaf, ":"))
    return TypeEvidence::none;
  return kind == Kind::kernel && simple > 0 ? TypeEvidence::allocation : TypeEvidence::possible;
}

bool is_unnamed(std::string_view name) {
  return name == "[unknown]" || name == "unknown" || name == "??";
}

// jitsight's own markers, and async-profiler's for a walk that failed.
PlaceKind marker_kind(std::string_view name) {
  if (name == "[partial]") return PlaceKind::partial;
  if (name == "[truncated]") return PlaceKind::truncated;
  for (const std::string_view start : {"[broken: ", "[break_", "break_", "[not_walkable",
                                       "not_walkable", "[unknown_", "unknown_Java"}) {
    if (name.starts_with(start)) return PlaceKind::broken;
  }
  return PlaceKind::unknown;
}

// "12", or "12.0" from a script that counts in floating point.
std::optional<std::uint64_t> parse_count(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parse_integer<std::uint64_t>(text);
}

class Builder {
 public:
  Builder(const std::string& path, std::string_view event) : path_(path) {
    profile_.sources.emplace_back().path = clean_text(path);
    profile_.threads.push_back({.name = "unknown thread"});
    profile_.events.push_back({clean_text(event), "collapsed"});
    profile_.events.front().kind = kind_of_event_named(event);
    if (profile_.events.front().has_accesses() || event == "waste") {
      throw Error(in_quotes(path) + " is no recording, and only those hold " + std::string(event) +
                  ". For collapsed stacks, leave out -e.");
    }
    if (event == "alloc" || event == "live") type_frame_ = "[new ";
    if (event == "lock") type_frame_ = "[lock ";
  }

  void add_line(std::string_view whole_line) {
    ++line_number_;
    if (contains(whole_line, std::string_view("\0", 1))) {
      refuse("is binary or UTF-16. Save collapsed stacks as UTF-8");
    }
    const std::string_view line = trim(whole_line);
    if (line.empty() || line.starts_with("# ")) return;
    const std::size_t space = line.find_last_of(" \t");
    const auto count = space == npos ? std::nullopt : parse_count(line.substr(space + 1));
    if (!count && line.starts_with('#')) return;
    if (!count) {
      const std::string_view end = line.substr(line.size() - std::min(line.size(), shown_bytes));
      refuse("does not end in a space and a whole number, as 'main;work 12' does: " +
             in_quotes((end.size() < line.size() ? "..." : "") + clean_text(end)));
    }
    const std::string_view rest = trim(line.substr(0, space));
    const std::size_t earlier = rest.find_last_of(" \t");
    const auto first = earlier == npos ? std::nullopt : parse_count(rest.substr(earlier + 1));
    if (first) {
      // What it means depends on the other lines.
      doubles_.push_back({std::string(rest), earlier, {*first, *count}, line_number_});
      has_stacks_ = true;
      return;
    }
    if (singles_++ == 0) first_single_ = line_number_;
    add_stack(rest, *count);
  }

  // Empty unless every line has two counts.
  std::optional<std::array<Profile, 2>> finish_sides() {
    if (singles_ > 0 || doubles_.empty()) return std::nullopt;
    std::array<Profile, 2> sides;
    for (std::size_t side = 0; side < sides.size(); ++side) {
      Builder builder(path_, profile_.events.front().name);
      for (const DoubleLine& line : doubles_) {
        builder.line_number_ = line.number;
        builder.add_stack(std::string_view(line.text).substr(0, line.stack_length),
                          line.counts[side]);
      }
      sides[side] = builder.finish();
    }
    return sides;
  }

  [[noreturn]] void refuse_long_line() {
    ++line_number_;
    refuse("is over the limit of 16 MiB");
  }

  Profile finish() {
    if (!has_stacks_) {
      throw Error(in_quotes(path_) + " has no stacks. Record again, while the program is busy.");
    }
    add_lines_that_end_in_two_numbers();
    if (ends_in_types_ && is_allocation_) take_leaves_for_types();
    // If every count is 0. Even the empty stack has a place.
    if (profile_.places.empty()) place_of(std::array{std::string_view("[unknown]")});
    const Event& event = profile_.events.front();
    profile_.warnings.push_back(
        {"collapsed-input",
         "Collapsed stacks do not say what they measure, when, or how reliably. They are taken "
         "for " +
             event.name + " (-e names another event), and their numbers for " +
             (has_scaled_weights(event) ? "sums of some unit, being too large for counts"
                                        : "counts of samples") +
             ". No frame can be checked."});
    return std::move(profile_);
  }

 private:
  static constexpr std::size_t shown_bytes = 60;

  struct DoubleLine {
    std::string text;  // Without the last number.
    std::size_t stack_length;
    std::array<std::uint64_t, 2> counts;
    std::uint64_t number;
  };

  // A frame's name may end in a number, but a file of such lines compares two profiles.
  void add_lines_that_end_in_two_numbers() {
    if (doubles_.empty()) return;
    const std::string line = in_quotes(clean_text(path_)) + ": line " +
                             std::to_string(doubles_.front().number) + " ends in two numbers";
    if (singles_ == 0) {
      throw Error(line +
                  ", as every line does. So the file has two sides, before and after: give it to "
                  "'jitsight diff' alone.");
    }
    const std::string mixed = line + ", and line " + std::to_string(first_single_) + " in one";
    if (doubles_.size() >= singles_) {
      throw Error(mixed +
                  ", so the first may be a count or a part of a name. Give every line two counts, "
                  "or join that number to its name.");
    }
    profile_.warnings.push_back(
        {"collapsed-ambiguous",
         mixed + ", as most do. So the first number is taken for a part of the frame's name."});
    for (const DoubleLine& held : std::exchange(doubles_, {})) {
      line_number_ = held.number;
      add_stack(held.text, held.counts[1]);
    }
  }

  void add_stack(std::string_view frames, std::uint64_t count) {
    if (count > max_total_weight - total_) refuse("takes the total over the limit of 2^53");
    total_ += count;
    has_stacks_ = true;
    if (count == 0) return;
    // The ';' of a class's signature does not end a frame.
    std::string joined(frames);
    for (std::size_t at = 0; (at = joined.find(";::", at)) != npos;) joined[at] = ':';
    add_sample(split(joined, ';'), count);
  }

  void take_leaves_for_types() {
    profile_.events.front().name = "alloc";
    profile_.events.front().kind = SampleKind::allocation;
    for (const Sample& sample : profile_.events.front().samples) {
      Frame& leaf =
          profile_
              .frames[profile_.places[raw(profile_.stacks[raw(sample.stack)].place)].first_frame];
      if (std::exchange(leaf.kind, Kind::none) == Kind::none) continue;
      leaf.method = method_of("[new " + profile_.method_of(leaf).name + "]");
    }
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    const std::string line = "line " + std::to_string(line_number_) + " " + problem;
    if (has_stacks_) throw Error(in_quotes(path_) + ": " + line + ". Correct or remove it.");
    throw Error(in_quotes(path_) + " is not a jitsight recording, nor collapsed stacks: " + line +
                ". 'jitsight record' makes a recording.");
  }

  void add_sample(std::vector<std::string_view> names, std::uint64_t weight) {
    for (std::string_view& name : names) name = trim(name);
    std::erase(names, "");
    if (names.size() > max_stack_frames) refuse("is over the limit of 1,000,000 frames");
    // async-profiler may put a scheduling policy or a CPU before the thread.
    ThreadId thread{};
    for (auto name = names.begin(); name != names.end() && name->starts_with('['); ++name) {
      thread = thread_of(*name);
      if (thread == ThreadId{}) continue;
      names.erase(name);
      break;
    }
    if (names.empty()) names.emplace_back("[broken: no frames]");

    // async-profiler ends these stacks in a bare type, with a mark that is no kind of frame.
    std::string type;
    if (!type_frame_.empty() && take_kind(names.back()) != Kind::none) {
      names.back() = type = type_frame_ + std::string(names.back()) + "]";
    }
    const TypeEvidence evidence = evidence_of_type(names.back());
    ends_in_types_ &= evidence != TypeEvidence::none;
    is_allocation_ |= evidence == TypeEvidence::allocation;
    const auto last = names.end() - (ends_in_types_ ? 1 : 0);
    StackId stack{};
    for (auto first = names.begin(), end = first; first != names.end(); first = end) {
      end = first == last
                ? names.end()
                : std::find_if(first + 1, last, [](auto name) { return !name.ends_with("_[i]"); });
      const PlaceId place = place_of({first, end});
      stack = stacks_.intern(pair_key(raw(stack), raw(place)), [&] {
        profile_.stacks.push_back({stack, place});
        return StackId(profile_.stacks.size() - 1);
      });
    }
    if (profile_.stacks.size() + profile_.frames.size() > max_collapsed_frames) {
      refuse("takes the file over the limit of 50,000,000 distinct frames");
    }
    profile_.events.front().samples.push_back({Nanos{}, weight, thread, stack, {}, false});
  }

  // From async-profiler's "[main tid=123]". 0 for any other frame.
  ThreadId thread_of(std::string_view frame) {
    const std::size_t at = frame.rfind("tid=");
    if (!frame.starts_with('[') || !frame.ends_with(']') || at == npos) return {};
    const auto tid = parse_integer<std::int32_t>(frame.substr(at + 4, frame.size() - at - 5));
    if (!tid) return {};
    const auto [entry, is_new] =
        threads_.try_emplace(std::string(frame), ThreadId(profile_.threads.size()));
    if (is_new) {
      const std::string_view name = trim(frame.substr(1, at - 1));
      profile_.threads.push_back({name.empty() ? "tid " + std::to_string(*tid) : clean_frame(name),
                                  *tid, false, false, entry->second});
    }
    return entry->second;
  }

  // A physical frame, and those that are marked as inlined into it.
  PlaceId place_of(std::span<const std::string_view> names) {
    key_.clear();
    for (const std::string_view name : names) (key_ += name) += ';';
    const auto [entry, is_new] = places_.try_emplace(key_, PlaceId(profile_.places.size()));
    if (!is_new) return entry->second;
    profile_.places.push_back({.kind = marker_kind(names.front()),
                               .unnamed = std::ranges::any_of(names, is_unnamed),
                               .first_frame = std::uint32_t(profile_.frames.size()),
                               .frame_count = std::uint32_t(names.size())});
    profile_.places.back().trust = Trust::reported;
    for (std::string_view name : names) {
      const Kind kind = take_kind(name);
      profile_.frames.push_back(
          {.method = method_of(name), .kind = kind, .trust = Trust::reported});
    }
    return entry->second;
  }

  MethodId method_of(std::string_view name) {
    const auto [entry, is_new] =
        methods_.try_emplace(std::string(name), MethodId(profile_.methods.size()));
    if (is_new) {
      const std::string clean = clean_frame(in_java_spelling(name));
      profile_.methods.push_back({clean, clean});
    }
    return entry->second;
  }

  const std::string& path_;
  Profile profile_;
  std::string type_frame_, key_;
  std::unordered_map<std::string, MethodId> methods_;
  std::unordered_map<std::string, PlaceId> places_;
  std::unordered_map<std::string, ThreadId> threads_;
  IdMap<StackId> stacks_;
  std::uint64_t line_number_ = 0, total_ = 0;
  std::vector<DoubleLine> doubles_;
  std::uint64_t singles_ = 0, first_single_ = 0;
  bool has_stacks_ = false, ends_in_types_ = true, is_allocation_ = false;
};

// Passes on the lines that end in LF, CRLF or CR, and returns the bytes that they took.
std::size_t take_lines(std::string_view text, Builder& builder) {
  const bool has_line_feeds = contains(text, "\n");
  // A CR at the end may be half of a CRLF.
  if (!has_line_feeds && text.ends_with('\r')) text.remove_suffix(1);
  std::size_t begin = 0;
  for (std::size_t end = 0; (end = text.find(has_line_feeds ? '\n' : '\r', begin)) != npos;
       begin = end + 1) {
    builder.add_line(text.substr(begin, end - begin));
  }
  return begin;
}

void read_lines(int fd, std::string_view start, const std::string& path, Builder& builder) {
  constexpr std::size_t block_bytes = 1 << 20;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  std::string pending(start);
  for (bool ended = false; !ended;) {
    const auto block = read_to_end(fd, block_bytes);
    if (!block) throw Error("cannot read " + in_quotes(path) + ": " + describe_errno() + ".");
    ended = block->size() < block_bytes;
    pending += *block;
    pending.erase(0, take_lines(pending, builder));
    if (pending.size() > max_collapsed_line_bytes) builder.refuse_long_line();
  }
  builder.add_line(pending);
}

}  // namespace

Profile read_collapsed(int fd, std::string start, const std::string& path, std::string_view event) {
  Builder builder(path, event);
  read_lines(fd, start, path, builder);
  return builder.finish();
}

std::array<Profile, 2> read_collapsed_sides(int fd, std::string start, const std::string& path,
                                            std::string_view event) {
  Builder builder(path, event);
  read_lines(fd, start, path, builder);
  if (auto sides = builder.finish_sides()) return *std::move(sides);
  builder.finish();
  throw Error(
      "diff compares two files, and was given 1, which has one count on a line. Write 'jitsight "
      "diff BEFORE AFTER'.");
}

}  // namespace jitsight::import
