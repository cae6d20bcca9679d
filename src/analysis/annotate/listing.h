// The part of an annotation that shows one compiled method.
#pragma once

#include <map>

#include "analysis/annotate/annotation.h"
#include "analysis/repair/work.h"

namespace jitsight::analysis {

using PlaceWeights = std::map<PlaceId, std::uint64_t>;

// `places` all lie in the listing's code. `is_chosen` marks the annotated methods.
void fill_listing(Listing& listing, const Report& report, const PlaceWeights& places,
                  const std::vector<bool>& is_chosen, bool is_whole);

// "invokevirtual Shop.price"
std::string describe_bytecode(const Operation& operation);

}  // namespace jitsight::analysis
