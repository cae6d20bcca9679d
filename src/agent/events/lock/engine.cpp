#include "agent/lifecycle/engine.h"
#include "agent/events/lock/locks.h"
#include "agent/events/lock/park_hook.h"

namespace jitsight::agent {
namespace {

class LockEngine final : public Engine {
 public:
  explicit LockEngine(Recording& recording) : recording_(recording) {}

  void prepare(JNIEnv& jni, const Client& client) override {
    recording_.jvm.mount_notification().announce(client, "the event lock needs all of JVMTI");
    locks_.emplace(recording_.jvm, jni, Nanos(recording_.settings.find(Event::lock)->period));
  }

  void start(JNIEnv& jni) override {
    misses_parks_ = !locks_->start(jni);
    recording_.threads->start_lock_waits();
  }

  void poll(JNIEnv& jni) override {
    if (!is_park_hooked(recording_.jvm, jni)) misses_parks_ = true;
  }

  void stop_sampling(JNIEnv&) override { collect(true); }
  void stop(JNIEnv& jni) override { locks_->stop(jni); }
  void collect(bool ends_file) override { recording_.threads->look_at_lock_waits(ends_file); }

  void describe(Event event, recording::EventStatus& status) override {
    if (event == Event::lock) status.sampler = "jvmti";
  }

  std::vector<Notice> notices() const override {
    if (!misses_parks_) return {};
    return {Notice{
        {"monitors-only",
         "lock has only monitors, and not the locks of java.util.concurrent: Unsafe.park could "
         "not be wrapped, or was taken over. Stop any other profiler that records locks in this "
         "JVM."}}};
  }

 private:
  Recording& recording_;
  std::optional<Locks> locks_;
  std::atomic<bool> misses_parks_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_lock_engine(Recording& recording, JNIEnv&) {
  return recording.settings.wants(Event::lock) ? std::make_unique<LockEngine>(recording) : nullptr;
}

}  // namespace jitsight::agent
