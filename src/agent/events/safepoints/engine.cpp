// Safepoints, beside cpu and wall, whose samples tell who kept the others waiting.
#include "agent/lifecycle/engine.h"

#include <map>

#include "agent/events/safepoints/safepoint_setup.h"

namespace jitsight::agent {
namespace {

class SafepointEngine final : public Engine {
 public:
  explicit SafepointEngine(Recording& recording) : recording_(recording) {}

  // Not in `start`, since the application would wait while libjvm's symbols are read.
  void poll(JNIEnv&) override {
    if (watch_) return;
    static const auto variables = find_safepoint_variables(recording_.jvm);
    if (!variables) return;
    variables_ = *variables;
    recording_.sampler.safepoints = &watch_.emplace(variables_, recording_.sampler.sources.ring);
  }

  void gc_finished() override { look_for_safepoints(recording_.sampler); }
  void collect(bool) override { look_for_safepoints(recording_.sampler); }
  void stop_sampling(JNIEnv&) override { look_for_safepoints(recording_.sampler); }

  void decode(sampling::MessageKind kind, sampling::Bytes bytes) override {
    if (kind != sampling::MessageKind::safepoint) return;
    const auto message = sampling::take<sampling::SafepointMessage>(bytes);
    constexpr std::size_t most_names = 1000;
    if (names_.size() > most_names) names_.clear();
    const auto [name, is_new] = names_.try_emplace(message.operation);
    if (is_new) name->second = name_of_operation(variables_, message.operation);
    Drain& drain = *recording_.drain;
    const Nanos start = drain.since_origin(message.start);
    drain.writer().add(recording::Safepoint{start, drain.since_origin(message.end) - start,
                                            drain.since_origin(message.reached) - start,
                                            name->second, message.missed, message.is_rough});
  }

 private:
  Recording& recording_;
  sampling::SafepointVariables variables_{};
  std::optional<sampling::SafepointWatch> watch_;
  std::map<Address, std::string> names_;
};

}  // namespace

std::unique_ptr<Engine> make_safepoints_engine(Recording& recording, JNIEnv&) {
  const bool has_samples =
      recording.settings.wants(Event::cpu) || recording.settings.wants(Event::wall);
  return has_samples ? std::make_unique<SafepointEngine>(recording) : nullptr;
}

}  // namespace jitsight::agent
