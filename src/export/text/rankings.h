// The tables of methods, classes and threads.
#pragma once

#include "analysis/core/report.h"

namespace jitsight::exports {

struct Ranking {
  // Whole lines, after an empty one. Empty if it has no rows.
  std::string describe(std::size_t most) const;

  std::string heading;              // With the names of the columns.
  std::size_t indent;               // Of the last column.
  std::size_t count;                // Of all rows.
  std::vector<std::string> rows{};  // As many as can be shown.
};

// These make at most `most` rows. `tree` was folded by frame, and `own` is its `own_tree`.
Ranking own_methods_of(const analysis::Report& report, std::size_t event,
                       const analysis::CallTree& own, std::size_t most);
// By what --by says.
Ranking hottest_of(const analysis::Report& report, std::size_t event,
                   const analysis::CallTree& tree, std::size_t most);
Ranking threads_of(const analysis::Report& report, std::size_t event, std::uint64_t samples,
                   std::size_t most);

}  // namespace jitsight::exports
