// Writes and reads the record of a span.
#include "recording/record_reader.h"
#include "recording/record_writer.h"
#include "recording/writer.h"

namespace jitsight::recording {

using F = SpanField;

void Writer::add(const Span& span) {
  writing::Record<F>(payload_, ChunkField::span)
      .number(F::id, raw(span.id))
      .number(F::parent, raw(span.parent))
      .text(F::name, span.name)
      .number(F::start, protozero::encode_zigzag64(span.start.count()))
      .time(F::length, span.length)
      .number(F::open, span.is_open)
      .time(F::clock, span.clock)
      .number(F::method, raw(span.method))
      .number(F::context, span.is_context);
}

void reading::take(const Record<F>& record, Contents& contents) {
  const std::int64_t start = protozero::decode_zigzag64(record.number(F::start));
  if (start <= -std::int64_t{max_time} || start >= std::int64_t{max_time}) throw Malformed();
  contents.spans.push_back({.id = record.number<SpanId>(F::id),
                            .parent = record.number<SpanId>(F::parent),
                            .name = record.text(F::name),
                            .start = Nanos(start),
                            .length = record.time(F::length),
                            .is_open = record.number<bool>(F::open),
                            .clock = record.time(F::clock),
                            .method = record.number<TracedId>(F::method),
                            .is_context = record.number<bool>(F::context)});
}

}  // namespace jitsight::recording
