#include "profile/pattern.h"

#include <algorithm>

#include "base/name_search.h"
#include "base/text.h"

namespace jitsight::profile {
namespace {

std::string loosened(std::string_view text) {
  std::string loose = lower_case(text);
  std::ranges::replace(loose, '/', '.');
  return loose;
}

std::string as_written(std::string_view text) { return std::string(text); }

// `matches(item, glob, spelling)` compares the glob with `spelling(name)` of the item's names.
template <typename Item, typename Matches>
std::vector<bool> matching(const std::vector<Item>& items, const std::vector<std::string>& globs,
                           Matches matches) {
  std::vector<bool> matched(items.size());
  for (const std::string& typed : globs) {
    for (const auto spelling : {as_written, loosened}) {
      const std::string glob = spelling(trim(typed));
      bool any = false;
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (matches(items[i], glob, spelling)) any = matched[i] = true;
      }
      if (any) break;
    }
  }
  return matched;
}

bool matches_name(const std::string& glob, std::string_view name) {
  return glob_matches(glob, name) || glob_matches("*." + glob, name) ||
         glob_matches("*::" + glob, name);
}

}  // namespace

std::vector<bool> matching_threads(const Profile& profile, const std::vector<std::string>& globs) {
  return matching(profile.threads, globs,
                  [](const Thread& thread, const auto& glob, auto spelling) {
                    const std::string name = spelling(thread.name);
                    // Reports show the name in brackets, so it may come back with them.
                    return glob_matches(glob, name) ||
                           (glob.starts_with('[') && glob_matches(glob, "[" + name + "]"));
                  });
}

std::vector<bool> matching_methods(const Profile& profile, const std::vector<std::string>& globs) {
  return matching(profile.methods, globs,
                  [](const Method& method, const auto& glob, auto spelling) {
                    // Otherwise "*String*" would match every method that takes one.
                    return matches_name(glob, spelling(method.name)) ||
                           (contains(glob, "(") && matches_name(glob, spelling(method.signature)));
                  });
}

std::vector<bool> matching_span_names(const Profile& profile,
                                      const std::vector<std::string>& globs) {
  return matching(profile.spans, globs, [](const Span& span, const auto& glob, auto spelling) {
    const std::string name = spelling(span.name);
    const auto matches_id = [&](std::string_view id) { return glob_matches(glob, id); };
    if (span.is_context && std::ranges::any_of(split(span.name, '/'), matches_id)) return true;
    return span.call_of ? matches_name(glob, name) : glob_matches(glob, name);
  });
}

}  // namespace jitsight::profile
