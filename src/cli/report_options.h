// The options that `report` and `diff` share.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/core/report.h"
#include "cli/command.h"
#include "cli/deliver.h"
#include "export/formats.h"

namespace jitsight::cli {

// A command's own options, -e and -f among them, and then the shared ones.
std::vector<Option> with_report_options(std::vector<Option> own);

analysis::Request request_of(const Arguments& arguments);

// For the commands that have findings.
Option own_option();
std::vector<std::string> own_globs_of(const Arguments& arguments);

// Throws if the files are collapsed stacks, and lack what the request selects by.
profile::Profile load_inputs(const std::vector<std::string>& paths,
                             const analysis::Request& request);

// The same for one file that holds both sides of a comparison.
std::array<profile::Profile, 2> load_both_sides(const std::string& path,
                                                const analysis::Request& request);

// Empty for standard output. Throws if it cannot be written, or is one of the inputs.
Destination output_of(const Arguments& arguments, const std::vector<std::string>& inputs);

const exports::Format& format_of(const Arguments& arguments);

}  // namespace jitsight::cli
