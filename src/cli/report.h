#pragma once

#include "cli/deliver.h"
#include "export/formats.h"

namespace jitsight::cli {

// Says what the format leaves out, and the warnings that it has no room for.
analysis::Report report_for(const exports::Format& format, profile::Profile profile,
                            analysis::Request request);

}  // namespace jitsight::cli
