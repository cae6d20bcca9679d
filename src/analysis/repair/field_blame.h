// Checks the blame for an access against the field that it is known to have touched.
#pragma once

#include "analysis/repair/blame.h"

namespace jitsight::analysis {

struct FieldUse {
  std::string_view name;  // Empty if the access touched no field.
  bool writes = false;
};

// `said` stands if its line names the field, if it is a call that the compiler has replaced, or if
// no bytecode names the field. Otherwise the nearest bytecode that does takes the blame.
Origin blame_on_field(const Inlining& inlining, Origin said, FieldUse use);

}  // namespace jitsight::analysis
