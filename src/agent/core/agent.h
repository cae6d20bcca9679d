// The one agent of a process: it takes requests, and passes the JVM's events to the running job.
#pragma once

#include <jvmti.h>

#include <string_view>

namespace jitsight::agent {

// Neither throws. A request that cannot be met gets a message, and the JVM runs on.
void load(JavaVM& java_vm, std::string_view options) noexcept;

// Returns JNI_OK, unless it failed and no command could be told so.
jint attach(JavaVM& java_vm, std::string_view options) noexcept;

// For the Java API. Both throw on failure. Stopping gives false if there is no recording.
void start_for_application(JavaVM& java_vm, std::string_view options);
bool stop_for_application();

}  // namespace jitsight::agent
