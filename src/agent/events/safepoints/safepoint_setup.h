#pragma once

#include <optional>
#include <string>

#include "agent/jvm/jvm.h"
#include "agent/signal/handler.h"

namespace jitsight::agent {

// Empty if libjvm.so is stripped, and before JDK 17 under -XX:-UsePerfData.
std::optional<sampling::SafepointVariables> find_safepoint_variables(const Jvm& jvm);

// "ThreadDump", for a SafepointMessage's `operation`. Empty if it cannot be told.
std::string name_of_operation(const sampling::SafepointVariables& variables, Address operation);

// Outside a signal handler.
void look_for_safepoints(const sampling::Sampler& sampler);

}  // namespace jitsight::agent
