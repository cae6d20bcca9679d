// What a rule or a breakdown finds: figures, words and stacks, with no layout. Text, JSON and HTML
// each have one renderer for all.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/core/blamed_stack.h"

namespace jitsight::analysis {

// Reports for people show this many findings of a breakdown, if each has this many samples.
constexpr std::size_t shown_findings = 10, least_finding_samples = 3;

// The figures for programs, under the keys that the JSON gives them.
struct Field;
using Evidence = std::vector<Field>;

struct BlamedFrameOf {
  std::optional<BlamedStack> stack;
};
struct FramesOf {
  std::optional<BlamedStack> stack;
};

struct Field {
  std::string key;
  std::variant<std::nullptr_t, bool, std::uint64_t, double, std::string, BlamedFrameOf, FramesOf,
               Evidence, std::vector<Evidence>>
      value;
};

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::size_t figures;  // How many of the first columns hold numbers.
  std::vector<std::vector<std::string>> rows{};
  std::vector<double> bars{};  // For a histogram: each row's share.
};

struct Figure {
  std::string value, of;  // "12.5%", "of the waiting"
};

struct NamedStack {
  std::string role;  // "stored again"
  std::optional<BlamedStack> stack;
};

// A sentence for a summary, around the finding's frame.
struct Headline {
  std::string figure, before, after;
};

struct Finding {
  Evidence evidence;
  bool is_shown = false;  // To people. The rest is needed only then, but for `stacks`.

  std::string title{};  // What it is about, such as a type.
  std::optional<FrameIndex> at{};
  std::vector<Figure> figures{};
  std::string basis{};  // "317 verdicts"
  std::string why{}, note{};
  std::vector<NamedStack> stacks{};
  bool is_sequence = false;  // Its two stacks are one event and the next.
  std::optional<Table> detail{};
  std::optional<Headline> headline{};

  // Only in the findings of rules. Their first stack is the one that `at` is in, if they have a
  // place.
  std::string rule{}, fix{};
  std::size_t event = 0;  // An index in Profile::events.
  double share = 0;       // Of its event: what a perfect fix would remove.
  double stake = 0;       // An estimate of that as a part of the threads' busy time, to rank by.
  std::optional<FrameIndex> call{};       // The library call that `at` makes.
  std::optional<FrameIndex> own_frame{};  // The nearest, where `at` is in a library.
  bool spans_method = false;              // It adds up all the lines of the method of `at`.
};

// One event in detail, by one measure: all its sites, waits or wasted pairs.
struct Breakdown {
  // In the event's JSON, `summary` goes into the object of this key, or else into the event
  // itself, and the findings go beside it under `list_key`.
  std::string group_key{}, list_key{};
  Evidence summary{};

  std::string answer{};   // For the event as a whole, beside its count of samples.
  std::string heading{};  // Of the list.
  std::vector<std::string> notes{};

  // If there are any, the findings are brief enough for a row each: a name for each figure, perhaps
  // one for the title, and one for the place.
  std::vector<std::string> columns{};
  std::vector<Finding> list{};  // In order of rank.
  std::string rest{};           // What those that are not shown add up to.
  std::vector<Table> tables{};
  bool rows_have_source = false;
};

}  // namespace jitsight::analysis
