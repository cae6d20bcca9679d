#include "protocol/jxperf_options.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "linux_perf/counters.h"

namespace jitsight {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_items = 4;

enum class Needs : std::uint8_t { nothing, accesses, misses, its_counters };

struct Mode {
  std::string_view name, event;
  Needs needs;
  std::string_view more{};
};
constexpr Mode modes[] = {{"DeadStore", "dead-store", Needs::accesses},
                          {"SilentStore", "silent-store", Needs::accesses, "rounding,"},
                          {"SilentLoad", "redundant-load", Needs::accesses, "rounding,"},
                          {"ReuseDistance", "reuse", Needs::accesses},
                          {"DataCentric", "objects", Needs::misses, "event=alloc,"},
                          {"Numa", "numa", Needs::misses},
                          {"Generic", "", Needs::its_counters},
                          {"Heap", "alloc@1m", Needs::nothing},
                          {"AllocTimes", "alloc@64k", Needs::nothing}};

const Mode* find_mode(std::string_view name) {
  const auto* found = std::ranges::find(modes, lower_case(trim(name)),
                                        [](const Mode& mode) { return lower_case(mode.name); });
  return found == std::end(modes) ? nullptr : found;
}

struct Item {
  const Mode* mode = nullptr;
  std::string_view counter{};
  std::uint64_t period = 0;
};

bool is_item(std::string_view option) {
  return option.find("::") < option.find('=') || find_mode(option);
}

// The letter that an attach adds, or 0.
char suffix_of(std::string_view item) {
  if (item.size() < 2 || (item.back() != 's' && item.back() != 'p')) return 0;
  const std::string_view rest = item.substr(0, item.size() - 1);
  const bool fits =
      is_item(rest) && (!contains(rest, "::") || (rest.back() >= '0' && rest.back() <= '9'));
  return fits ? item.back() : '\0';
}

Item parse_item(std::string_view text) {
  const std::size_t colons = text.find("::"), at = text.rfind('@');
  Item item{find_mode(text.substr(0, colons))};
  if (!item.mode) {
    std::string names;
    for (const Mode& mode : modes) (names += names.empty() ? "" : ", ") += mode.name;
    throw Error("unknown mode " + in_quotes(text.substr(0, colons)) + " in " + in_quotes(text) +
                ". JXPerf's modes are " + names + ".");
  }
  if (colons == text.npos) return item;
  const std::string form =
      ". Write it like " + std::string(item.mode->name) + "::EVENT:precise=2@100000.";
  if (at == text.npos || at < colons) throw Error(in_quotes(text) + " has no @PERIOD" + form);
  item.counter = trim(text.substr(colons + 2, at - colons - 2));
  if (item.counter.empty() || item.counter.starts_with(':')) {
    throw Error(in_quotes(text) + " has no event" + form);
  }
  item.period = parse_integer<std::uint64_t>(trim(text.substr(at + 1))).value_or(0);
  if (item.period == 0) {
    throw Error("the period " + in_quotes(text.substr(at + 1)) + " in " + in_quotes(text) +
                " is not a count above 0" + form);
  }
  return item;
}

std::string translate_generic(const std::vector<Item>& items) {
  std::string options;
  for (const Item& item : items) {
    if (item.counter.empty()) {
      throw Error(
          "the mode Generic has no event. Write it like Generic::CYCLES:precise=0@1000000.");
    }
    options += "event=" + std::string(item.counter) + "@" + std::to_string(item.period) + ",";
  }
  return options;
}

// The first item's mode holds for all.
std::string translate(const std::vector<Item>& items) {
  const Item& first = items.front();
  if (first.mode->needs == Needs::its_counters) return translate_generic(items);
  std::string missing;
  for (const Item& item : items) {
    if (item.counter.empty() || first.mode->needs == Needs::nothing) continue;
    const auto counter = find_counter(item.counter);
    if (missing.empty() && !(counter && is_usable(*counter))) missing = item.counter;
  }
  std::string options = "event=" + std::string(first.mode->event);
  if (first.mode->needs == Needs::accesses && first.period != 0) {
    // Busy code makes about one access in four nanoseconds. A tick of look-ahead costs more than a
    // counter's sample, and need not be rarer than it is by default.
    const Nanos asked = 4ns * std::int64_t(std::min<std::uint64_t>(first.period, 1 << 30));
    options += "@" + format_duration(missing.empty() ? std::max<Nanos>(asked, 100us)
                                                     : std::clamp<Nanos>(asked, 1ms, 10ms));
  }
  (options += ",") += first.mode->more;
  return missing.empty() ? options : options + "sampler=look-ahead,in-place-of=" + missing + ",";
}

}  // namespace

bool names_jxperf_mode(std::string_view options) {
  const std::string_view first = trim(options.substr(0, options.find(',')));
  // Alone, Numa is jitsight's own event, which others may follow.
  return lower_case(first) != "numa" && find_mode(first.substr(0, first.find("::")));
}

bool is_jxperf_options(std::string_view options) {
  const std::string_view first = trim(options.substr(0, options.find(',')));
  return is_item(first) || suffix_of(first);
}

std::string translate_jxperf_options(std::string_view options) {
  std::vector<Item> items;
  std::string others;
  bool stops = false;
  for (std::string_view option : split(options, ',')) {
    option = trim(option);
    const char suffix = suffix_of(option);
    if (suffix) option.remove_suffix(1);
    stops |= suffix == 'p';
    if (is_item(option)) {
      items.push_back(parse_item(option));
    } else {
      (others += option) += ',';
    }
  }
  if (items.size() > max_items) {
    throw Error(in_quotes(options) + " has " + std::to_string(items.size()) +
                " items, and JXPerf's limit is 4.");
  }
  return stops ? "stop" : translate(items) + others;
}

}  // namespace jitsight
