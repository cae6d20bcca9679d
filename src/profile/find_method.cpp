#include "profile/find_method.h"

#include <set>

#include "base/error.h"
#include "base/name_search.h"
#include "base/text.h"
#include "profile/names.h"
#include "profile/pattern.h"

namespace jitsight::profile {
namespace {

// One to a line.
std::string list_nearest(const std::set<std::string_view>& names, std::string_view typed) {
  constexpr std::size_t most_listed = 10;
  std::string text;
  for (const std::string_view name : nearest_names(names, typed, most_listed))
    (text += "\n  ") += name;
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
