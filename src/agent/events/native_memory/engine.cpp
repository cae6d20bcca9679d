// native-alloc and native-live.
#include "agent/lifecycle/engine.h"

#include <unistd.h>

#include "agent/core/mappings.h"
#include "agent/events/native_memory/hooks.h"
#include "agent/events/native_memory/live_blocks.h"
#include "agent/events/native_memory/redirection.h"
#include "agent/jvm/own_sample.h"
#include "agent/jvm/safe_memory.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;
using sampling::native_hooks;

constexpr std::size_t most_live_blocks = 1 << 16;

class NativeMemoryEngine final : public Engine {
 public:
  explicit NativeMemoryEngine(Recording& recording)
      : recording_(recording), allocator_(replacement_allocator()) {
    const Jvm& jvm = recording.jvm;
    java_heap_ = with_safe_memory([&](const Memory& memory) {
      return hotspot::Heap::read(memory, jvm.structs(), jvm.vm()).bounds;
    });
    if (recording.settings.wants(Event::native_live))
      live_.emplace(native_hooks.blocks, most_live_blocks, now().count());
  }

  bool starts_last() const override { return true; }

  void start(JNIEnv&) override {
    const Event event =
        recording_.settings.wants(Event::native_live) ? Event::native_live : Event::native_alloc;
    native_hooks.blocks.clear();
    native_hooks.bytes.start(recording_.settings.find(event)->period, now().count());
    const Address in_jvm = recording_.jvm.exported_symbol("JNI_CreateJavaVM");
    const std::vector<Mapping> mappings = read_mappings();
    if (const Mapping* code = find_mapping(mappings, in_jvm)) native_hooks.jvm_code = code->range;
    native_hooks.java_heap = java_heap_;
    native_hooks.page_bytes = ::getpagesize();
    native_hooks.tracks_blocks = live_.has_value();
    native_hooks.has_sampled_mapping = false;
    start_redirection(in_jvm);
    native_hooks.is_on = true;
    has_started_ = true;
  }

  void poll(JNIEnv&) override {
    const Nanos time = now();
    // Soon after the start, and seldom later.
    const bool again = time >= full_update_due_;
    if (again) full_update_due_ = time + std::min<Nanos>(time - made_at_, 10s);
    update_redirection(again);
    for (const auto gaps = describe_gaps(); told_gaps_ < gaps.size(); ++told_gaps_)
      recording_.tell(gaps[told_gaps_]);
    if (time - budget_kept_at_ >= 400ms)
      native_hooks.bytes.keep_budget(time - std::exchange(budget_kept_at_, time));
  }

  void stop_sampling(JNIEnv&) override {
    native_hooks.is_on = false;
    stop_redirection();
    stopped_at_ = now();
  }

  void decode(sampling::MessageKind kind, sampling::Bytes message) override {
    if (kind == sampling::MessageKind::native_sample) {
      const auto head = sampling::take<sampling::NativeSampleMessage>(message);
      add_sample(head, message);
    } else if (kind == sampling::MessageKind::unmap && live_) {
      const auto [time, pages] = sampling::take<sampling::UnmapMessage>(message);
      live_->unmap(pages, time - recording_.origin);
    }
  }

  void carry_over(recording::StackCarrier& carrier) override {
    if (calls_) calls_->reset();
    if (live_) live_->change_samples([&](recording::Sample& made) { carrier.carry(made.stack); });
  }

  // Also along the way, because a process that runs out of memory is killed.
  void write(Nanos) override {
    for (const auto gaps = describe_gaps(); written_gaps_ < gaps.size(); ++written_gaps_)
      recording_.drain->writer().add(recording::Notice{"not-hooked", gaps[written_gaps_]});
    const Nanos stopped_at = stopped_at_;
    if (!live_ || now() < std::min(snapshot_due_, stopped_at)) return;
    std::vector<recording::Sample> samples = live_->estimates();
    live_samples_ = samples.size();
    snapshot_due_ = now() + std::min<Nanos>((now() - made_at_) / 4, 5s) + live_samples_ * 1ms / 2;
    recording_.drain->writer().replace_samples(
        std::string(event_name(Event::native_live)),
        recording_.drain->since_origin(std::min(now(), stopped_at)), std::move(samples));
  }

  void write_file_end() override { snapshot_due_ = {}; }

  void begin_file() override {
    snapshot_due_ = {};
    written_gaps_ = 0;
    coarser_before_ = native_hooks.bytes.coarser_samples();
  }

  std::uint64_t samples() const override { return live_samples_; }

  void describe(Event event, recording::EventStatus& status) override {
    if (!is_native_memory(kind_of(event))) return;
    status.sampler = allocator_.empty() ? "glibc" : allocator_;
    if (event == Event::native_live)
      status.lost += recording_.sampler.counters.lost[raw(Event::native_alloc)];
    const std::uint64_t coarser =
        has_started_ ? native_hooks.bytes.coarser_samples() - coarser_before_ : 0;
    if (event == Event::native_alloc) status.counts = {{"coarser", coarser}};
  }

  std::vector<Notice> notices() const override {
    if (!live_ || !live_->was_thinned()) return {};
    return {Notice{{"native-live-thinned",
                    "native-live sampled more blocks than its table holds, so some stand for "
                    "others too. The estimates are coarser, but not biased."},
                   true}};
  }

 private:
  std::vector<std::string> describe_gaps() const {
    if (!has_started_) return {};
    std::vector<std::string> gaps = unhooked_libraries();
    for (std::string& gap : gaps)
      gap.insert(0, "the native events miss the allocations of ")
          .append(". The account has its memory.");
    return gaps;
  }

  // mremap's arguments do not say. One that has moved on since is taken to be anonymous.
  bool is_of_a_file(Address pages, Nanos mapped_at) {
    if (mappings_read_at_ < mapped_at) {
      mappings_read_at_ = now();
      mappings_ = read_mappings();
    }
    const Mapping* mapping = find_mapping(mappings_, pages);
    return mapping && !mapping->is_anonymous();
  }

  void add_sample(const sampling::NativeSampleMessage& head, sampling::Bytes frames) {
    const sampling::HookedFunction& function = sampling::hooked_functions[head.function];
    if (function.shape == sampling::CallShape::mremap && is_of_a_file(head.block, head.time))
      return;
    Drain& drain = *recording_.drain;
    if (!calls_)
      calls_.emplace(recording::PlaceKind::allocator_call, recording_.sampler.sources.tables,
                     drain.writer());
    recording::Sample sample{
        .time = drain.since_origin(head.time),
        .thread = head.thread,
        .stack = calls_->extend(drain.stack_of(frames), calls_->place_of(function.title)),
        .weight = head.weight,
        .state = {recording::JvmState::native},
        .count = round_by_chance(double(head.weight) / double(head.size)),
        .span = drain.span_of(head.span)};
    drain.add(Event::native_alloc, sample);
    if (!live_) return;
    // A block outlives the file that has its span, and its time counts from the first file.
    sample.span = {};
    sample.time = std::max(head.time - recording_.origin, 0ns);
    function.maps_pages() ? live_->add_mapping({head.block, {head.block.value + head.size}}, sample)
                          : live_->add_block(head.block, sample);
  }

  Recording& recording_;
  const std::string allocator_;
  AddressRange java_heap_;
  const Nanos made_at_ = now();
  std::atomic<bool> has_started_ = false;
  std::atomic<Nanos> stopped_at_ = Nanos::max();
  Nanos full_update_due_{}, budget_kept_at_ = made_at_;
  std::size_t told_gaps_ = 0;

  // For the thread that writes.
  std::optional<LiveBlocks> live_;
  std::optional<TypedStacks> calls_;
  std::vector<Mapping> mappings_;
  Nanos mappings_read_at_{}, snapshot_due_{};
  std::uint64_t live_samples_ = 0, coarser_before_ = 0;
  std::size_t written_gaps_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_native_memory_engine(Recording& recording, JNIEnv&) {
  if (!recording.settings.wants_native_memory()) return nullptr;
  return std::make_unique<NativeMemoryEngine>(recording);
}

}  // namespace jitsight::agent
