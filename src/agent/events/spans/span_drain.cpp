#include "agent/events/spans/span_drain.h"

#include <utility>

#include "agent/events/spans/spans.h"

namespace jitsight::agent {

using sampling::SpanTable;

// A span that the table no longer has is described by its end, which is in the ring.
SpanDrain::Entry& SpanDrain::entry_of(sampling::SpanKey key) {
  const auto [found, is_new] = entries_.try_emplace(key);
  Entry& entry = found->second;
  if (!is_new) return entry;
  entry.span.id = recording::SpanId{++last_id_};
  const Nanos time = now();
  if (const auto open = sampling::spans.table.load()->find(key)) describe(entry, *open, time, true);
  return entry;
}

void SpanDrain::describe(Entry& entry, const sampling::OpenSpan& span, Nanos end, bool is_open) {
  entry.span = {
      .id = entry.span.id,
      .parent = id_of(span.parent),
      .name = std::string(span.name()),
      .length = end - span.start,
      .is_open = is_open,
      .clock = span.start,
      .method = span.method == sampling::trace_context ? sampling::no_method : span.method,
      .is_context = span.method == sampling::trace_context};
  entry.is_due = true;
}

void SpanDrain::add_end(const sampling::SpanMessage& ended) {
  describe(entry_of(ended.span.key), ended.span, ended.end, false);
}

void SpanDrain::flush(Nanos origin, bool is_last) {
  const SpanTable* table = sampling::spans.table;
  if (!table) return;
  const Nanos time = now();
  for (auto at = entries_.begin(); at != entries_.end();) {
    Entry& entry = at->second;
    const bool is_gone = !table->find(at->first);
    entry.span.start = entry.span.clock - origin;
    if (!is_gone) entry.span.length = time - entry.span.clock;
    if (entry.is_due || (is_last && !is_gone)) writer_.add(entry.span);
    entry.is_due = is_last && entry.span.clock != Nanos{};
    // Its end and its last samples may be in the ring until the next flush.
    at = std::exchange(entry.was_gone, is_gone) ? entries_.erase(at) : std::next(at);
  }
  note_refusals(*table);
  if (is_last) said_too_deep_ = said_too_many_ = false;
}

void SpanDrain::note_refusals(const SpanTable& table) {
  if (table.too_deep > 0 && !std::exchange(said_too_deep_, true)) {
    writer_.add(recording::Notice{
        "spans-too-deep", "Spans were nested more than " + std::to_string(SpanTable::max_depth) +
                              " deep. The samples of the deeper ones count for the spans around "
                              "them. Check that every span is closed."});
  }
  if (table.too_many > 0 && !std::exchange(said_too_many_, true)) {
    writer_.add(recording::Notice{
        "spans-dropped",
        "Too many threads had a span open at once, so some spans are missing, and their samples "
        "have none. Check that every span is closed, or mark only some of the requests."});
  }
}

}  // namespace jitsight::agent
