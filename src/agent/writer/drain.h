// Moves what the handlers have sent from the ring into the recording. For one thread at a time.
#pragma once

#include "agent/events/spans/span_drain.h"
#include "agent/jvm/jvm.h"
#include "agent/lifecycle/thread_table.h"
#include "agent/signal/handler.h"
#include "agent/writer/file_summary.h"
#include "agent/writer/stack_table.h"
#include "agent/writer/typed_stacks.h"
#include "recording/definitions.h"

namespace jitsight::agent {

// An allocation or a wait for a lock, once it is written.
struct TypedSample {
  const sampling::TypedSampleMessage& head;
  std::span<const sampling::FrameWord> frames;
  PlaceId type;
  const recording::Sample& sample;
};

// An engine's part in writing.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // For each message that Drain does not know.
  virtual void decode(sampling::MessageKind, sampling::Bytes) {}
  virtual void note_typed_sample(const TypedSample&) {}

  // All ids are about to be forgotten. It must carry over the stacks that it still needs.
  virtual void carry_over(recording::StackCarrier&) {}

  // Those that it has written itself.
  virtual std::uint64_t samples() const { return 0; }
};

class Drain {
 public:
  // Times in the recording count from `origin`.
  Drain(sampling::Sampler& sampler, Jvm& jvm, ThreadTable& threads, std::vector<Decoder*> decoders,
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
  void add(Event event, const recording::Sample& sample);  // Does nothing if it is not recorded.
  StackId stack_of(sampling::Bytes frames) {
    return stacks_.intern(sampling::view_as<sampling::FrameWord>(frames));
  }
  recording::SpanId span_of(sampling::SpanKey key) { return spans_.id_of(key); }
  Nanos since_origin(Nanos time) const { return std::max(time - origin_, Nanos{}); }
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
  void want_callers(std::span<const sampling::FrameWord> frames, bool is_waiting);

  sampling::Sampler& sampler_;
  ThreadTable& threads_;
  const std::vector<Decoder*> decoders_;
  Nanos origin_;
  const std::size_t chunk_bytes_, generation_bytes_;
  recording::Writer writer_;
  recording::Definitions* const definitions_;  // Null unless it rotates.
  std::size_t carried_bytes_ = 0;
  Nanos aged_at_ = origin_;
  FileSummary summary_{writer_};
  Libraries libraries_;
  std::optional<CodeCopier> code_;
  std::optional<Packages> packages_;
  StackTable stacks_;
  SpanDrain spans_{writer_};
  TypedStacks allocations_{recording::PlaceKind::allocated_type, sampler_.sources.tables, writer_};
  TypedStacks locks_{recording::PlaceKind::lock_type, sampler_.sources.tables, writer_};
  std::vector<recording::Sample> last_wall_samples_;  // By slot.
  std::uint64_t samples_ = 0, stacks_seen_ = 0;
};

}  // namespace jitsight::agent
