// Spans, which label the samples of every event.
#include "agent/lifecycle/engine.h"
#include "agent/events/spans/java_api.h"
#include "agent/events/spans/spans.h"

namespace jitsight::agent {
namespace {

class SpanEngine final : public Engine {
 public:
  explicit SpanEngine(Recording& recording) : recording_(recording) {}

  void start(JNIEnv& jni) override {
    start_spans(recording_.jvm, jni);
    has_started_ = true;
  }
  void stop(JNIEnv&) override { stop_spans(recording_.jvm); }

  void write(Nanos middle) override {
    if (!has_started_ || !sampling::spans.table) return;
    recording::Writer& writer = recording_.drain->writer();
    for (CallTimes& times : api_span_times) {
      const auto calls = times.take(sampling::api_span, middle);
      if (!calls) continue;
      if (!std::exchange(is_defined_, true))
        writer.add(recording::TracedMethod{sampling::api_span, "jitsight/api/Jitsight", "span",
                                           "(Ljava/lang/String;)Ljitsight/api/Span;"});
      writer.add(*calls);
    }
  }
  void begin_file() override { is_defined_ = false; }

 private:
  Recording& recording_;
  std::atomic<bool> has_started_ = false;
  bool is_defined_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_spans_engine(Recording& recording, JNIEnv&) {
  return std::make_unique<SpanEngine>(recording);
}

}  // namespace jitsight::agent
