// What the calls from C2's code cost by themselves, apart from the work that they lead to.
#pragma once

#include "analysis/findings/subject.h"

namespace jitsight::analysis {

// One invoke bytecode, in all the code that it was compiled into. All numbers are weights.
struct CallCost {
  struct Callee {
    StackId stack{};  // The heaviest that ends in it.
    std::uint64_t weight = 0, heaviest = 0;
  };

  Tally tally;  // In stubs, in the callees' prologues and epilogues, and at the call.
  std::uint64_t dispatch =
      0;  // Of that, in vtable and itable stubs and in misses of the inline cache.
  bool checks_receiver = false;  // It goes through an inline cache.
  std::map<std::string_view, std::uint64_t> receivers;
  std::map<std::uint32_t, Callee> callees;  // By the method's number.
};

// Those that stand out.
std::vector<CallCost> find_call_costs(const Subject& subject);

// For a place that repair has moved, the place of the sampled pc.
const profile::Place& as_sampled(const profile::Profile& profile, const profile::Place& place);

}  // namespace jitsight::analysis
