// Which sampled objects a collection has examined, and asking for one that examines them all. A
// weak reference that is not cleared proves nothing by itself: its object may be young and not yet
// collected, or old garbage that young collections pass over.
#pragma once

#include <deque>

#include "agent/events/alloc/growing_sites.h"
#include "agent/events/alloc/live_objects.h"
#include "agent/lifecycle/engine.h"

namespace jitsight::agent {

// What `live` has to say at the end of a file.
struct LiveReport {
  std::vector<recording::Sample> samples;
  std::vector<recording::Count> counts;
  bool is_thinned = false;
};

// For the control thread, but for `thread_started`.
class HeapCensus {
 public:
  HeapCensus(const Jvm& jvm, LiveObjects& objects, bool full_gc, bool ends_with_jvm);

  // Before each sweep.
  void poll(JNIEnv& jni);

  // On any new Java thread.
  void thread_started(JNIEnv& jni, std::string_view name);

  LiveReport take(JNIEnv& jni, FileEnd end);
  void stop(JNIEnv& jni);

 private:
  // An object that nothing refers to. Once it is gone, a collection has started since it was made.
  struct Marker {
    jweak reference;
    Nanos made_at;
  };
  struct Collections {
    std::uint32_t all = 0, full = 0;
  };

  void check_markers(JNIEnv& jni);
  Collections collections() const;
  bool uses(const char* flag) const { return jvm_.structs().flag_is_on(flag); }
  bool is_concurrent() const { return uses("UseZGC") || uses("UseShenandoahGC"); }
  bool can_mark_concurrently() const;
  std::optional<Nanos> mark_concurrently(JNIEnv& jni);
  void mark_for_the_end(JNIEnv& jni) { marked_at_ = mark_concurrently(jni).value_or(marked_at_); }
  void follow_growth(JNIEnv& jni);
  bool collect_fully(JNIEnv& jni, FileEnd end);

  const Jvm& jvm_;
  LiveObjects& objects_;
  const bool full_gc_;
  std::optional<GrowingSites> growing_;
  std::uint64_t earlier_cycles_ = 0;
  std::mutex marking_;  // A second caller would reset the JVM's option early.
  Address counters_;
  Collections at_file_start_;
  std::deque<Marker> markers_;
  Nanos collected_at_{};
  std::atomic<Nanos> marked_at_{};  // When the concurrent cycle was asked for, once it is over.
  std::optional<jobject> exit_hook_;
  std::atomic<bool> is_exiting_ = false;
};

}  // namespace jitsight::agent
