// Spans, which label the samples of every event.
#include "agent/lifecycle/engine.h"
#include "agent/events/spans/java_api.h"

namespace jitsight::agent {
namespace {

class SpanEngine final : public Engine {
 public:
  explicit SpanEngine(const Jvm& jvm) : jvm_(jvm) {}

  void start(JNIEnv& jni) override { start_spans(jvm_, jni); }
  void stop(JNIEnv&) override { stop_spans(jvm_); }

 private:
  const Jvm& jvm_;
};

}  // namespace

std::unique_ptr<Engine> make_spans_engine(Recording& recording, JNIEnv&) {
  return std::make_unique<SpanEngine>(recording.jvm);
}

}  // namespace jitsight::agent
