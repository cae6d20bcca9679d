// Faults of HotSpot releases that make a profile wrong.
#pragma once

#include <optional>

#include "agent/jvm/jvm.h"
#include "recording/records.h"

namespace jitsight::agent {

std::optional<recording::Notice> fault_in_debug_records(const Jvm& jvm, JNIEnv& jni);

}  // namespace jitsight::agent
