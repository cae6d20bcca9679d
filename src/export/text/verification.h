// What `jitsight verify` prints.
#pragma once

#include "analysis/annotate/verification.h"
#include "export/output.h"

namespace jitsight::exports {

void write_verification_text(const analysis::Verification& verification, Output& out);
void write_verification_json(const analysis::Verification& verification, Output& out);

}  // namespace jitsight::exports
