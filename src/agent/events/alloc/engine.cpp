// alloc and live, and the sampled objects by which objects and numa know allocation sites.
#include "agent/lifecycle/engine.h"
#include "agent/events/alloc/allocations.h"
#include "agent/events/alloc/heap_census.h"
#include "agent/events/alloc/tlab_hooks.h"
#include "base/error.h"

namespace jitsight::agent {
namespace {

class AllocEngine final : public Engine {
 public:
  AllocEngine(Recording& recording, JNIEnv& jni)
      : recording_(recording), settings_(recording.settings) {
    if (settings_.wants(Event::live) && !has_sampler()) {
      throw Error("the event live needs JDK 11 or later, because JDK " +
                  std::to_string(recording.jvm.vm().version) +
                  " does not hand out the objects that it allocates. Record -e alloc.");
    }
    recording.sampler.tlab_hooks = find_tlab_hooks(recording.jvm, jni, settings_);
    if (settings_.tracks_objects() && has_sampler()) recording.live = &live_.emplace();
  }

  void prepare(JNIEnv& jni, const Client& client) override {
    Jvm& jvm = recording_.jvm;
    for (const Event event : {Event::alloc, Event::live, Event::objects, Event::numa}) {
      if (!settings_.wants(event)) continue;
      jvm.mount_notification().announce(
          client, "the event " + std::string(event_name(event)) + " needs all of JVMTI");
    }
    if (!has_sampler()) return;
    if (settings_.wants(Event::live)) {
      const bool ends_with_jvm =
          recording_.is_at_launch && !settings_.duration && !settings_.limits.rotate;
      census_.emplace(jvm, *live_, settings_.full_gc, ends_with_jvm);
    }
    allocations_.emplace(jvm, jni, *settings_.allocation_period(), live_.has_value());
  }

  bool starts_last() const override { return true; }

  void start(JNIEnv& jni) override {
    if (allocations_) allocations_->start(jni);
  }

  void poll(JNIEnv& jni) override {
    if (census_) census_->poll(jni);
    if (live_) live_->sweep(jni);
  }

  void stop(JNIEnv&) override {
    if (allocations_) allocations_->stop();
  }

  bool ends_file_slowly() const override { return census_.has_value(); }

  void end_file(JNIEnv& jni, FileEnd end, bool jvm_exits) override {
    unwritten_ = census_->take(jni, jvm_exits ? FileEnd::jvm_exit : end);
    if (end == FileEnd::rotation) live_->end_file(jni);
  }

  void release(JNIEnv& jni) override {
    if (census_) census_->stop(jni);
    if (live_) live_->clear(jni);
  }

  void thread_started(JNIEnv& jni, std::string_view name) override {
    if (census_) census_->thread_started(jni, name);
  }

  void gc_finished() override {
    if (live_) live_->note_collection();
  }

  void note_typed_sample(const TypedSample& typed) override {
    const sampling::TypedSampleMessage& head = typed.head;
    if (!live_ || head.event != Event::alloc) return;
    live_->add(
        {jweak(head.reference), head.size, head.serial, typed.type, typed.sample, head.time});
  }

  void carry_over(recording::StackCarrier& carrier) override {
    if (live_)
      live_->change_new_samples([&](recording::Sample& made) { carrier.carry(made.stack); });
  }

  void write_file_end() override {
    LiveReport report = std::exchange(unwritten_, {});
    for (const recording::Sample& sample : report.samples)
      recording_.drain->add(Event::live, sample);
    live_counts_ = std::move(report.counts);
    is_thinned_ |= report.is_thinned;
  }

  void begin_file() override {
    live_counts_.clear();
    if (live_) live_->change_new_samples([](recording::Sample& sample) { sample.time = {}; });
  }

  void describe(Event event, recording::EventStatus& status) override {
    if (event == Event::alloc) status.sampler = has_sampler() ? "jvmti" : "tlab-refills";
    if (event != Event::live) return;
    status.sampler = "jvmti";
    status.lost = recording_.sampler.counters.lost[raw(Event::alloc)] + live_->untracked();
    status.counts = live_counts_;
  }

  std::vector<Notice> notices() const override {
    if (!is_thinned_) return {};
    return {Notice{
        {"live-thinned",
         "live sampled more objects than its table holds, so some stand for others too. The "
         "estimates are coarser, but not biased. A longer period, such as live@4m, avoids it."}}};
  }

 private:
  bool has_sampler() const { return recording_.jvm.vm().version >= 11; }

  Recording& recording_;
  const Settings& settings_;
  std::optional<LiveObjects> live_;
  std::optional<HeapCensus> census_;
  std::optional<Allocations> allocations_;
  LiveReport unwritten_;
  std::vector<recording::Count> live_counts_;  // Of this file alone.
  bool is_thinned_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_alloc_engine(Recording& recording, JNIEnv& jni) {
  if (!recording.settings.allocation_period()) return nullptr;
  return std::make_unique<AllocEngine>(recording, jni);
}

}  // namespace jitsight::agent
