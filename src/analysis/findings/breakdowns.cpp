#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {

std::vector<Breakdown> make_breakdowns(const Report& report, std::size_t event) {
  std::vector<Breakdown> all;
#define JITSIGHT_BREAKDOWN(name) \
  if (auto found = name##_breakdown(report, event)) all.push_back(*std::move(found));
#include "analysis/findings/breakdowns.def"
#undef JITSIGHT_BREAKDOWN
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
