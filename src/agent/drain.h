// Moves what the handlers have sent from the ring into the recording. For one thread at a time.
#pragma once

#include "agent/file_summary.h"
#include "agent/jvm.h"
#include "agent/live_objects.h"
#include "agent/object_drain.h"
#include "agent/span_drain.h"
#include "agent/stack_table.h"
#include "agent/thread_table.h"
#include "agent/typed_stacks.h"
#include "sampling/handler.h"

namespace jitsight::agent {

class Drain {
 public:
  // Times in the recording count from `origin`. `live` is null unless objects are tracked.
  Drain(sampling::Sampler& sampler, Jvm& jvm, ThreadTable& threads, LiveObjects* live,
        const Limits& limits, Fd file, Nanos origin);

  void read_ring();

  bool has_enough_for_a_chunk() const { return writer_.pending_bytes() > chunk_bytes_; }

  // `flush` does this too. It can take long at the end of a file.
  void write_last_symbols() { libraries_.write_symbols(true); }

  // `totals` count from the start of the recording. Throws if the file cannot be written.
  void flush(const recording::Progress& totals);

  // Right after the last flush of a file. Times in the new one count from `origin`.
  void begin_file(Fd file, Nanos origin);

  FileSummary& summary() { return summary_; }
  void add_live_samples(std::span<const recording::Sample> samples);
  recording::Writer& writer() { return writer_; }

  std::uint64_t samples() const;
  std::uint64_t lost() const;
  std::uint64_t code_left_out() const { return code_ ? code_->left_out() : 0; }
  std::uint64_t code_discarded() const { return code_ ? code_->discarded() : 0; }

 private:
  void renew(bool ages);
  void read_messages();
  void add_sample(sampling::Bytes message, bool is_repeat);
  void add_typed_sample(sampling::Bytes message);
  void add_first_access(sampling::Bytes message);
  void add_verdict(sampling::Bytes message);
  Nanos since_origin(Nanos time) const { return std::max(time - origin_, Nanos{}); }

  sampling::Sampler& sampler_;
  ThreadTable& threads_;
  LiveObjects* live_;
  Nanos origin_;
  const std::size_t chunk_bytes_, generation_bytes_;
  recording::Writer writer_;
  recording::Definitions* const definitions_;  // Null unless it rotates.
  std::size_t carried_bytes_ = 0;
  Nanos aged_at_ = origin_;
  FileSummary summary_{sampler_, live_, writer_};
  Libraries libraries_;
  std::optional<CodeCopier> code_;
  StackTable stacks_;
  ObjectDrain objects_{stacks_, writer_, origin_};
  SpanDrain spans_{writer_};
  TypedStacks allocations_{recording::PlaceKind::allocated_type, sampler_.sources.tables, writer_};
  TypedStacks locks_{recording::PlaceKind::lock_type, sampler_.sources.tables, writer_};
  std::vector<recording::Sample> last_wall_samples_;  // By slot.
  std::map<std::uint16_t, StackId> first_accesses_;   // By watch.
  std::uint64_t samples_ = 0;
};

}  // namespace jitsight::agent
