#include "agent/writer/drain.h"

#include "base/error.h"
#include "protocol/series.h"

namespace jitsight::agent {

using namespace std::chrono_literals;
using sampling::MessageKind;

static_assert(raw(hotspot::ThreadState::blocked) == raw(recording::JvmState::blocked));

Drain::Drain(sampling::Sampler& sampler, Jvm& jvm, ThreadTable& threads,
             std::vector<Decoder*> decoders, const Limits& limits, Fd file, Nanos origin)
    : sampler_(sampler),
      threads_(threads),
      decoders_(std::move(decoders)),
      origin_(origin),
      chunk_bytes_(std::min<std::size_t>(1 << 20, file_share_of(limits.keep.value_or(~0UL)) / 2)),
      generation_bytes_(std::min<std::size_t>(8 << 20, limits.max_memory / 16)),
      writer_(std::move(file)),
      definitions_(limits.rotate ? &writer_.keep_definitions() : nullptr),
      libraries_(writer_),
      stacks_(sampler_.sources, jvm.stub_names(), libraries_, code_, packages_, writer_) {
  try {
    code_.emplace(sampler_.sources, jvm.structs(), writer_,
                  std::min<std::size_t>(8 << 20, file_share_of(limits.keep.value_or(~0UL))));
    if (sampler_.thread_objects)
      packages_.emplace(*sampler_.thread_objects, jvm.structs(), writer_);
  } catch (const Error&) {
    // An untested release. The report says that it has no machine code.
  }
}

void Drain::read_ring() {
  read_messages();
  if (code_ && code_->copy_wanted()) read_messages();
  if (packages_) packages_->write_new();
}

// A part of the samples finds all that is hot. A thread that goes on waiting has only the one.
void Drain::want_callers(std::span<const sampling::FrameWord> frames, bool is_waiting) {
  constexpr std::uint64_t stride = 7;
  if (is_waiting || ++stacks_seen_ % stride == 0) stacks_.want_callers(frames);
}

void Drain::read_messages() {
  sampler_.sources.ring.read([&](MessageKind kind, sampling::Bytes message) {
    switch (kind) {
      case MessageKind::image: return libraries_.define(message);
      case MessageKind::method: return stacks_.define_method(message);
      case MessageKind::site: return stacks_.define_site(message);
      case MessageKind::sample: return add_sample(message, false);
      case MessageKind::repeat: return add_sample(message, true);
      case MessageKind::typed_sample: return add_typed_sample(message);
      case MessageKind::span: return spans_.add_end(sampling::take<sampling::SpanMessage>(message));
      case MessageKind::hold: {
        const auto hold = sampling::take<sampling::HoldMessage>(message);
        const recording::Hold row{since_origin(hold.time), hold.waiter, hold.holder, hold.weight,
                                  hold.is_unconfirmed};
        return hold.event == Event::lock ? writer_.add_lock_hold(row) : writer_.add(row);
      }
      case MessageKind::thread_name: {
        const auto head = sampling::take<sampling::ThreadNameMessage>(message);
        return threads_.note_name(head, sampling::as_text(message));
      }
      case MessageKind::pause: {
        const auto pause = sampling::take<sampling::PauseMessage>(message);
        const Nanos start = since_origin(pause.start);
        return writer_.add(recording::Pause{start, since_origin(pause.end) - start});
      }
      case MessageKind::padding: return;
      default:
        for (Decoder* decoder : decoders_) decoder->decode(kind, message);
    }
  });
}

void Drain::add_sample(sampling::Bytes message, bool is_repeat) {
  const auto head = sampling::take<sampling::SampleMessage>(message);
  const std::string* name = summary_.name_of(head.event);
  if (!name) return;
  if (head.slot >= last_wall_samples_.size()) last_wall_samples_.resize(head.slot + 1);
  recording::Sample sample = last_wall_samples_[head.slot];
  if (!is_repeat) {
    const auto frames = sampling::view_as<sampling::FrameWord>(message);
    sample.stack = stacks_.intern(frames);
    libraries_.note_sample(frames, head.weight);
    want_callers(frames, head.waiting);
    sample.state = {recording::JvmState(raw(head.state)), head.waiting, head.in_kernel,
                    head.on_monitor};
    sample.state.holds_lock = head.holds_lock;
    sample.state.unmounted = head.is_unmounted;
    sample.span = spans_.id_of(head.span);
  }
  sample.state.still_asleep = is_repeat;
  sample.state.in_run_queue = head.in_run_queue;
  if (head.in_run_queue) sample.state.waiting = false;
  sample.time = since_origin(head.time);
  sample.thread = head.thread;
  sample.weight = head.weight;
  sample.count = head.call_bytes;
  if (head.is_repeatable) last_wall_samples_[head.slot] = sample;
  writer_.add_sample(*name, sample);
  samples_ += head.weight;
}

void Drain::add_typed_sample(sampling::Bytes message) {
  const auto head = sampling::take<sampling::TypedSampleMessage>(message);
  const auto frames = sampling::view_as<sampling::FrameWord>(message).first(head.frame_count);
  const std::string_view descriptor = sampling::as_text(message.subspan(frames.size_bytes()));
  const bool is_lock = kind_of(head.event) == SampleKind::lock_wait;
  TypedStacks& typed = is_lock ? locks_ : allocations_;
  const PlaceId type = typed.place_of(descriptor);
  recording::Sample sample{
      .time = since_origin(head.time),
      .thread = head.thread,
      .stack = typed.extend(stacks_.intern(frames), type),
      .weight = head.weight,
      .state = {is_lock ? recording::JvmState::blocked : recording::JvmState::java, is_lock},
      .count = head.count,
      .span = spans_.id_of(head.span)};
  sample.state.unmounted = head.is_unmounted;
  add(head.event, sample);
  want_callers(frames, false);
  for (Decoder* decoder : decoders_) decoder->note_typed_sample({head, frames, type, sample});
}

void Drain::add(Event event, const recording::Sample& sample) {
  const std::string* name = summary_.name_of(event);
  if (!name) return;
  writer_.add_sample(*name, sample);
  ++samples_;
}

std::uint64_t Drain::samples() const {
  std::uint64_t sum = samples_;
  for (const Decoder* decoder : decoders_) sum += decoder->samples();
  return sum;
}

std::uint64_t Drain::lost() const {
  std::uint64_t sum = 0;
  for (const auto& count : sampler_.counters.lost) sum += count;
  return sum;
}

void Drain::flush(const recording::Progress& totals) {
  libraries_.write_symbols(totals.finished);
  if (code_) code_->write_states(totals.finished);
  spans_.flush(origin_, totals.finished);
  summary_.write_totals(totals);
  writer_.flush();
  if (totals.finished) return;
  if (libraries_.forget_symbols_if_many() && definitions_) definitions_->forget_symbols();
  if (definitions_ && definitions_->bytes() > carried_bytes_ + generation_bytes_) renew(true);
}

void Drain::begin_file(Fd file, Nanos origin) {
  origin_ = origin;
  writer_.begin_file(std::move(file));
  summary_.write_again(read_clock(CLOCK_REALTIME) + (origin - now()));
  if (code_) code_->begin_file();
  // A handler that is held up, or a watch that is open, may bring an old id for some seconds yet.
  renew(origin >= aged_at_ + 10s);
}

// Everything that is seen from now on gets a new id, so that the old ones fall out of use. Handlers
// are not held up for this: the definitions serve those that still bring old ids.
void Drain::renew(bool ages) {
  sampler_.sources.tables.forget_ids();
  stacks_.reset();
  allocations_.reset();
  locks_.reset();

  recording::StackCarrier carrier = definitions_->take_stacks();
  if (ages) definitions_->age();
  for (recording::Sample& sample : last_wall_samples_) carrier.carry(sample.stack);
  for (Decoder* decoder : decoders_) decoder->carry_over(carrier);
  if (!ages) return;
  aged_at_ = now();
  carried_bytes_ = definitions_->bytes();
}

}  // namespace jitsight::agent
