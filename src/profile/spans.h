// Spans in the profile: from a recording, across the files of one JVM, and as a filter.
#pragma once

#include <unordered_map>

#include "profile/filter.h"
#include "recording/reader.h"

namespace jitsight::profile {

// Adds a recording's spans and traced methods to the profile, and gives each sample its own.
class SpanLoader {
 public:
  SpanLoader(recording::Contents& contents, Profile& profile);

  // `sample.span` is the recording's id. A sleep that outlasts its span becomes several samples.
  void add(Sample sample, Event& event);

 private:
  SpanId find(SpanId recorded) const;

  std::vector<Span>& spans_;
  std::unordered_map<SpanId, SpanId> ids_;
};

// Moves the spans and traced methods of `more` into `all`, and gives its samples their new ids.
void move_spans(Profile& more, Profile& all);

// Makes one span of those that several files of a JVM have a part of.
void join_spans(Profile& profile);

// For each span, whether it passes the filter by itself.
std::vector<bool> matching_spans(const Profile& profile, const SpanFilter& filter);

// Drops the events whose rows have no span, with a warning. Throws if none is left, or if the
// profile has no spans.
void keep_events_with_spans(Profile& profile);

// Keeps the samples that are in a matching span, at any depth.
void keep_spans(Profile& profile, const SpanFilter& filter);

}  // namespace jitsight::profile
