#include "analysis/findings/rules.h"

namespace jitsight::analysis {

std::vector<Findings> apply_rules(const Report& report, std::size_t event) {
  std::vector<Findings> all;
#define JITSIGHT_RULE(name) \
  if (auto found = name##_rule(report, event)) all.push_back(*std::move(found));
#include "analysis/findings/rules.def"
#undef JITSIGHT_RULE
  return all;
}

void add_place(Evidence& evidence, const BlamedStack& where) {
  evidence.push_back({"frame", BlamedFrameOf{where}});
  evidence.push_back({"stack", FramesOf{where}});
}

void add_pair(Evidence& evidence, const std::optional<BlamedStack>& first,
              const BlamedStack& second) {
  evidence.insert(evidence.end(), {{"first_blamed", BlamedFrameOf{first}},
                                   {"second_blamed", BlamedFrameOf{second}},
                                   {"first", FramesOf{first}},
                                   {"second", FramesOf{second}}});
}

Evidence counts_of(const profile::Event& event) {
  Evidence counts;
  for (const auto& [name, value] : event.counts) counts.push_back({name, value});
  return counts;
}

}  // namespace jitsight::analysis
