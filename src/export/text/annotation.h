#pragma once

#include "analysis/annotate/annotation.h"
#include "export/output.h"

namespace jitsight::exports {

void write_annotation(const analysis::Annotation& annotation, std::string_view event, Output& out);

}  // namespace jitsight::exports
