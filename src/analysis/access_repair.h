#pragma once

#include "profile/profile.h"

namespace jitsight::analysis {

// A compiler folds an access into the instruction that uses it, whose debug record may be that of
// another line or method. This checks the compiled accesses of verdicts against their bytecodes.
// Inlined methods that cannot touch the heap are dropped, if their caller's line explains the
// access: that frame is then `repaired`. Any other line that cannot explain it is `doubtful`.
void repair_accesses(profile::Profile& profile);

}  // namespace jitsight::analysis
