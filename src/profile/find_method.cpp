#include "profile/find_method.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "profile/names.h"
#include "profile/pattern.h"

namespace jitsight::profile {
namespace {

constexpr std::size_t most_listed = 10, most_compared_bytes = 100;

std::string_view last_bytes(std::string_view text) {
  return text.substr(text.size() - std::min(text.size(), most_compared_bytes));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

// The end of `name` that has as many dots as `typed`.
std::string_view as_qualified(std::string_view name, std::string_view typed) {
  auto dots = std::ranges::count(typed, '.');
  for (std::size_t i = name.size(); i > 0; --i) {
    if (name[i - 1] == '.' && dots-- == 0) return name.substr(i);
  }
  return name;
}

// One to a line. Of those that are equally near, the shortest come first.
std::string list_nearest(const std::set<std::string_view>& names, std::string_view typed) {
  const std::string wanted = lower_case(last_bytes(typed.substr(0, typed.find('('))));
  std::vector<std::tuple<std::size_t, std::size_t, std::string_view>> ranked;
  for (const std::string_view name : names) {
    const std::string end = lower_case(last_bytes(as_qualified(name, wanted)));
    const std::size_t distance = edit_distance(wanted, end);
    ranked.emplace_back(contains(end, wanted) ? std::min<std::size_t>(distance, 2) : distance,
                        name.size(), name);
  }
  const auto listed = std::span(ranked).first(std::min(ranked.size(), most_listed));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(listed));
  std::string text;
  for (const auto& entry : listed) (text += "\n  ") += std::get<2>(entry);
  return text;
}

}  // namespace

std::string find_method(const Profile& profile, const std::string& typed, const std::string& what) {
  const std::string glob(trim(typed));
  if (glob.empty() || glob.size() > max_name_bytes) {
    throw Error("a method's name must have 1 to " + std::to_string(max_name_bytes) +
                " bytes. Write it as the report does, or like 'HashMap.get'.");
  }
  const std::vector<bool> matches = matching_methods(profile, {glob});
  std::set<std::string_view> names;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i]) names.insert(profile.methods[i].name);
  }
  // A class in no package has no longer name that would tell it from its namesakes.
  if (names.contains(glob)) return glob;
  if (names.size() == 1) return std::string(*names.begin());
  if (!names.empty()) {
    throw Error(in_quotes(glob) + " matches " + std::to_string(names.size()) + " " + what +
                "s. Name one of them, such as:" + list_nearest(names, glob));
  }
  for (const Method& method : profile.methods) names.insert(method.name);
  throw Error("no " + what + " matches " + in_quotes(glob) + "." +
              (names.empty() ? "" : " The nearest are:" + list_nearest(names, glob)));
}

}  // namespace jitsight::profile
