// --trace: times the calls of chosen methods, and makes each a span for the samples of other
// events.
#include "agent/lifecycle/engine.h"

#include <set>

#include "agent/events/trace/call_budget.h"
#include "agent/events/trace/traced_methods.h"
#include "agent/events/trace/transformer.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

class TraceEngine final : public Engine {
 public:
  explicit TraceEngine(Recording& recording) : recording_(recording) {}

  void prepare(JNIEnv& jni, const Client& client) override {
    if (!recording_.is_at_launch)
      client.send(MessageType::notice,
                  "--trace rewrites classes through JVMTI. Its hooks are switched off at the end, "
                  "and stay.");
    recording_.jvm.mount_notification().announce(client, "--trace needs all of JVMTI");
    hooks_ = &Hooks::get(jni);
    transformer_.emplace(recording_, jni);
    methods_.select(recording_.settings.traces);
  }

  // The spans of earlier recordings have been cleared by then.
  bool starts_last() const override { return true; }

  void start(JNIEnv& jni) override {
    transformer_->start(jni);
    budget_.emplace(jni, *hooks_);
    hooks_->set_on(jni, true);
    tell_notices();
    if (recording_.is_at_launch) return;
    for (const TracePattern& pattern : methods_.unmatched_patterns())
      recording_.tell(describe_unmatched(jni, pattern) +
                      " A class that loads later is traced then.");
  }

  void poll(JNIEnv& jni) override {
    transformer_->poll(jni);
    budget_->update(jni);
    tell_notices();
  }

  void stop_sampling(JNIEnv& jni) override {
    hooks_->set_on(jni, false);
    transformer_->stop(jni);
    if (!budget_) return methods_.select({});
    budget_->update(jni);
    if (!recording_.is_at_launch) tell_notices();
    for (const TracePattern& pattern : methods_.unmatched_patterns())
      methods_.add_notice({"trace-unmatched", describe_unmatched(jni, pattern)});
    if (recording_.is_at_launch) tell_notices();
    methods_.select({});
  }

  void write(Nanos middle) override {
    recording::Writer& writer = recording_.drain->writer();
    methods_.for_each([&](TracedMethods::Method& method) {
      if (!method.is_wanted) return;
      if (defined_.insert(method.record.id).second) writer.add(method.record);
      if (const auto calls = method.times.take(method.record.id, middle)) writer.add(*calls);
    });
    for (const recording::Notice& notice : methods_.notices_from(written_notices_)) {
      writer.add(notice);
      ++written_notices_;
    }
  }

  void begin_file() override {
    defined_.clear();
    written_notices_ = 0;
  }

 private:
  void tell_notices() {
    for (const recording::Notice& notice : methods_.notices_from(told_notices_)) {
      recording_.tell(notice.message);
      ++told_notices_;
    }
  }

  std::string describe_unmatched(JNIEnv& jni, const TracePattern& pattern) const {
    std::string nearest;
    for (const std::string& name : pattern.is_preset()
                                       ? std::vector<std::string>{}
                                       : transformer_->names_near(jni, pattern.text()))
      nearest += (nearest.empty() ? " The nearest: " : ", ") + printable(name);
    return "--trace: no loaded method matches " + in_quotes(pattern.text()) + "." + nearest +
           (nearest.empty() ? "" : ".");
  }

  Recording& recording_;
  TracedMethods& methods_ = TracedMethods::get();
  const Hooks* hooks_ = nullptr;
  std::optional<Transformer> transformer_;
  std::optional<CallBudget> budget_;
  std::set<TracedId> defined_;  // In this file.
  std::size_t told_notices_ = 0, written_notices_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_trace_engine(Recording& recording, JNIEnv&) {
  return recording.settings.traces.empty() ? nullptr : std::make_unique<TraceEngine>(recording);
}

}  // namespace jitsight::agent
