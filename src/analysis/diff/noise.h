// How large a change between two sides may be by chance. docs/diff.md has the reasoning.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/diff/shares.h"

namespace jitsight::analysis {

// Of a share, from 0 to 1.
struct Change {
  double size() const { return after - before; }
  bool is_significant() const { return size() > noise || -size() > noise; }

  double before = 0, after = 0;
  double noise = 1;  // Chance explains a change of up to this size, in either direction.
};

struct SharePair {
  double larger() const { return before.value > after.value ? before.value : after.value; }

  Share before, after;
};

class ShareNoise {
 public:
  ShareNoise() = default;

  // `warming_up`: one of the JVMs was, and the event shows their speed.
  ShareNoise(const Shares& before, const Shares& after, const std::vector<SharePair>& self,
             const std::vector<SharePair>& total, bool warming_up);

  Change judge_self(const SharePair& pair) const { return judge(pair, 1); }
  Change judge_total(const SharePair& pair) const { return judge(pair, sum_of_totals_); }

 private:
  struct Side {
    double observations = 0, runs = 1, application = 0;
  };

  Change judge(const SharePair& pair, double sum_of_family) const;
  double standard_error(const SharePair& pair) const;
  bool is_applications(const SharePair& pair) const;
  double shift_of(const SharePair& pair) const;
  double scatter_of(const std::vector<SharePair>& pairs) const;

  Side before_, after_;
  double sum_of_totals_ = 1, scatter_ = 1;
  double unsettled_growth_ = 0;  // Of the application's share in code that is not fully compiled.
  bool warming_up_ = false;
};

// Of what an event adds up to in one run, on average.
struct TotalChange {
  bool is_significant() const {
    return after > before * (1 + noise) || before > after * (1 + noise);
  }

  double before = 0, after = 0;
  double noise = 0;  // Chance explains that either exceeds the other by this part.
};

// There is an amount for each run.
TotalChange judge_totals(const Shares& before, const std::vector<double>& amounts_before,
                         const Shares& after, const std::vector<double>& amounts_after);

}  // namespace jitsight::analysis
