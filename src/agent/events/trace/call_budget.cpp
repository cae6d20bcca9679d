#include "agent/events/trace/call_budget.h"

#include <bit>
#include <cmath>
#include <utility>

#include "agent/events/trace/traced_methods.h"

namespace jitsight::agent {
namespace {

// Timing a call takes about 0.15 us. A JVM that is nearly idle may still have the least.
constexpr double timed_for_each_cpu_second = 30'000, least_timed_each_second = 20'000;
constexpr int most_rarity = 24, never = 63;

// The rate that no method may pass, if those below it leave the rest of the budget to the others.
double fair_rate(std::vector<double> rates, double budget) {
  std::ranges::sort(rates);
  for (std::size_t i = 0; i < rates.size(); budget -= rates[i++]) {
    const double part = budget / double(rates.size() - i);
    if (rates[i] > part) return part;
  }
  return HUGE_VAL;
}

}  // namespace

CallBudget::CallBudget(JNIEnv& jni, const Hooks& hooks) : hooks_(hooks) {
  TracedMethods::get().for_each([&](const TracedMethods::Method& method) {
    hooks_.time_every_call(jni, method.record.id);
    paces_[method.record.id].started = method.times.started();
    if (!method.is_wanted)
      hooks_.thin_out(jni, method.record.id, *(paces_[method.record.id].rarity = never));
  });
}

void CallBudget::update(JNIEnv& jni) {
  const Nanos time = now(), process_cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  // A burst that is over within this is no steady state.
  const double seconds = std::max(to_seconds(time - std::exchange(updated_at_, time)), 0.1);
  const double cores = to_seconds(process_cpu - std::exchange(process_cpu_, process_cpu)) / seconds;

  std::vector<double> rates;
  TracedMethods::get().for_each([&](TracedMethods::Method& method) {
    if (!method.is_wanted) return;
    Pace& pace = paces_[method.record.id];
    if (pace.rarity) {
      const std::uint64_t counted =
          std::max(hooks_.counted_calls(jni, method.record.id), pace.counted);
      method.times.add_counted(counted - std::exchange(pace.counted, counted));
    }
    const std::uint64_t started = method.times.started();
    rates.push_back(pace.rate = double(started - std::exchange(pace.started, started)) / seconds);
  });

  const double most =
      fair_rate(rates, std::max(cores * timed_for_each_cpu_second, least_timed_each_second));
  for (auto& [id, pace] : paces_) {
    if (!TracedMethods::get().find(raw(id))->is_wanted) continue;
    int rarity = pace.rate > most
                     ? std::min(int(std::bit_width(std::uint64_t(pace.rate / most))), most_rarity)
                     : 0;
    // One that has only paused would otherwise start again at full cost.
    if (pace.rarity && pace.rarity != never) rarity = std::max(rarity, *pace.rarity - 1);
    if (rarity != pace.rarity.value_or(0)) hooks_.thin_out(jni, id, *(pace.rarity = rarity));
  }
}

}  // namespace jitsight::agent
