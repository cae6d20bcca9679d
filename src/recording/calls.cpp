// Writes and reads the records of traced calls.
#include "recording/record_reader.h"
#include "recording/record_writer.h"
#include "recording/writer.h"

namespace jitsight::recording {

void Writer::add(const TracedMethod& method) {
  using F = TracedMethodField;
  writing::Record<F>(payload_, ChunkField::traced_method)
      .number(F::id, raw(method.id))
      .text(F::holder, method.holder)
      .text(F::name, method.name)
      .text(F::descriptor, method.descriptor);
}

void Writer::add(const Calls& calls) {
  using F = CallsField;
  writing::Record<F>(payload_, ChunkField::calls)
      .number(F::method, raw(calls.method))
      .time(F::time, calls.time)
      .number(F::started, calls.started)
      .number(F::timed, calls.timed)
      .time(F::longest, calls.longest)
      .column(F::buckets, calls.ended, [](BucketCount one) { return one.bucket; })
      .column(F::counts, calls.ended, [](BucketCount one) { return one.calls; });
}

void reading::take(const Record<TracedMethodField>& record, Contents& contents) {
  using F = TracedMethodField;
  contents.traced_methods.push_back({record.number<TracedId>(F::id), record.text(F::holder),
                                     record.text(F::name), record.text(F::descriptor)});
}

void reading::take(const Record<CallsField>& record, Contents& contents) {
  using F = CallsField;
  // Far beyond what a JVM does between two records, and small enough that sums cannot overflow.
  constexpr std::uint64_t most_calls = std::uint64_t{1} << 36;
  Calls calls{record.number<TracedId>(F::method), record.time(F::time),
              std::min(record.number(F::started), most_calls),
              std::min(record.number(F::timed), most_calls), record.time(F::longest)};
  const auto numbers = record.packed(F::buckets);
  const auto counts = record.column(F::counts, numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] >= buckets::count) throw Malformed();
    calls.ended.push_back({std::uint16_t(numbers[i]), std::min(counts[i], most_calls)});
  }
  contents.calls.push_back(std::move(calls));
}

}  // namespace jitsight::recording
