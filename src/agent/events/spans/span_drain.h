// Writes the spans that samples fall in.
#pragma once

#include <unordered_map>

#include "agent/events/spans/span_table.h"
#include "recording/writer.h"

namespace jitsight::agent {

class SpanDrain {
 public:
  explicit SpanDrain(recording::Writer& writer) : writer_(writer) {}

  // For a sample. 0 for 0.
  recording::SpanId id_of(sampling::SpanKey key) {
    return key == sampling::SpanKey{} ? recording::SpanId{} : entry_of(key).span.id;
  }

  void add_end(const sampling::SpanMessage& ended);

  // Before each chunk of a file whose times count from `origin`. The last says how long the open
  // spans have lasted so far, and the next file gets them again.
  void flush(Nanos origin, bool is_last);

 private:
  struct Entry {
    recording::Span span;
    bool is_due = false;
    bool was_gone = false;  // From the table, at the last flush.
  };

  Entry& entry_of(sampling::SpanKey key);
  void describe(Entry& entry, const sampling::OpenSpan& span, Nanos end, bool is_open);
  void note_refusals(const sampling::SpanTable& table);

  recording::Writer& writer_;
  std::unordered_map<sampling::SpanKey, Entry> entries_;
  std::uint32_t last_id_ = 0;
  bool said_too_deep_ = false, said_too_many_ = false;
};

}  // namespace jitsight::agent
