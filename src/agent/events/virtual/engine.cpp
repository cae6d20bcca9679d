// The waits of virtual threads that are not on a carrier, as samples of wall and lock.
#include "agent/core/metronome.h"
#include "agent/events/virtual/unmounted_sampler.h"

namespace jitsight::agent {
namespace {

class VirtualEngine final : public Engine {
 public:
  explicit VirtualEngine(Recording& recording) : recording_(recording) {}

  void poll(JNIEnv& jni) override {
    if (!recording_.has_virtual_threads || std::exchange(has_looked_, true)) return;
    static const std::optional<JdkThreads> jdk = JdkThreads::find(jni);
    if (!jdk || !recording_.sampler.thread_objects ||
        !recording_.jvm.vm().continuations.saved_frames) {
      gap_ =
          "This JVM's virtual threads are not understood, so wall and lock see one only while it "
          "is on a carrier. 'jcmd PID Thread.dump_to_file FILE' lists where they wait.";
      return;
    }
    if (!jdk->unowned) {
      gap_ =
          "Under -Djdk.trackAllThreads=false, the waits of virtual threads that belong to no "
          "executor are missing. Leave that option out.";
    }
    const Nanos interval =
        recording_.settings.interval_of(Event::wall).value_or(std::chrono::milliseconds(50));
    ready_ = &sampler_.emplace(recording_, *jdk, interval);
    metronome_.emplace(
        "jitsight virt", interval, recording_.agent_cpu_nanos,
        [this](std::uint32_t count) { sampler_->tick(count); }, recording_.fail);
  }

  void stop_sampling(JNIEnv&) override { metronome_.reset(); }

  void write(Nanos) override {
    UnmountedSampler* sampler = ready_;
    if (!sampler) return;
    for (const recording::Thread& group : sampler->groups_from(written_groups_)) {
      recording_.drain->writer().add(group);
      ++written_groups_;
    }
  }
  void begin_file() override { written_groups_ = 0; }

  std::vector<Notice> notices() const override {
    const char* gap = gap_;
    return gap ? std::vector{Notice{{"virtual-waits-missing", gap}}} : std::vector<Notice>{};
  }

 private:
  Recording& recording_;
  bool has_looked_ = false;
  std::atomic<const char*> gap_ = nullptr;
  std::optional<UnmountedSampler> sampler_;
  std::atomic<UnmountedSampler*> ready_ = nullptr;
  std::optional<Metronome> metronome_;
  std::size_t written_groups_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_virtual_engine(Recording& recording, JNIEnv&) {
  const bool sees_waits =
      recording.settings.wants(Event::wall) || recording.settings.wants(Event::lock);
  return sees_waits ? std::make_unique<VirtualEngine>(recording) : nullptr;
}

}  // namespace jitsight::agent
