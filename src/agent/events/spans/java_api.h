// The agent's side of the Java API in java/. The agent looks for the API's classes, and not they
// for the agent, so an application needs no library and no polling to be ready for a recording.
#pragma once

#include "agent/events/spans/call_times.h"
#include "agent/jvm/jvm.h"

namespace jitsight::agent {

// The options with which java/loader.cpp calls Agent_OnAttach.
constexpr std::string_view link_java_api_option = "java-api";

// Of the outermost spans, all together.
inline constinit std::array<CallTimes, 16> api_span_times;

// Binds the API in every class loader that has it now.
void link_java_api(jvmtiEnv& jvmti, JNIEnv& jni);

// From `start_spans` to `stop_spans`, every class loader's API opens spans.
void start_spans(const Jvm& jvm, JNIEnv& jni);
void stop_spans(const Jvm& jvm);

// For JVMTI's events in that time.
void link_if_bridge(jvmtiEnv& jvmti, JNIEnv& jni, jclass type);
void close_spans_of_current_thread();

}  // namespace jitsight::agent
