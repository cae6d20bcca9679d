// The account of resident memory, beside the native events.
#include "agent/lifecycle/engine.h"

#include <mutex>

#include "agent/events/memory_account/account.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

class MemoryAccountEngine final : public Engine {
 public:
  explicit MemoryAccountEngine(Recording& recording) : recording_(recording), account_(recording) {}

  void poll(JNIEnv& jni) override {
    if (now() >= due_) look(jni);
  }

  void stop_sampling(JNIEnv& jni) override {
    if (due_ != 0ns) look(jni);
  }

  void write(Nanos) override {
    const std::lock_guard lock(mutex_);
    for (recording::MemoryUse use : std::exchange(unwritten_, {})) {
      use.time = recording_.drain->since_origin(use.time);
      recording_.drain->writer().add(use);
      last_ = use;
    }
  }

  // So that each file starts with what is known.
  void begin_file() override {
    const std::lock_guard lock(mutex_);
    if (!last_) return;
    last_->time = {};
    unwritten_.insert(unwritten_.begin(), *last_);
  }

 private:
  // Its cost grows with the process. Looks take a sixth of a percent of a core, and a little more
  // in the first seconds, so that a short recording has a trend.
  void look(JNIEnv& jni) {
    const Nanos before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const recording::MemoryUse use = account_.take(jni);
    const Nanos cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - before,
                age = now() - recording_.origin;
    due_ = now() + std::max<Nanos>(std::clamp<Nanos>(age / 3, 20 * cost, 600 * cost), 400ms);
    const std::lock_guard lock(mutex_);
    unwritten_.push_back(use);
  }

  Recording& recording_;
  Account account_;
  Nanos due_{};
  std::mutex mutex_;
  std::vector<recording::MemoryUse> unwritten_;
  std::optional<recording::MemoryUse> last_;
};

}  // namespace

std::unique_ptr<Engine> make_memory_account_engine(Recording& recording, JNIEnv&) {
  if (!recording.settings.wants_native_memory()) return nullptr;
  return std::make_unique<MemoryAccountEngine>(recording);
}

}  // namespace jitsight::agent
