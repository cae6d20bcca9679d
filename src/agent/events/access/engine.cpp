// The events that sample accesses: the waste events, reuse, false-sharing, objects and numa.
#include "agent/lifecycle/engine.h"
#include "agent/events/access/object_drain.h"
#include "agent/events/alloc/live_objects.h"
#include "agent/jvm/safe_memory.h"
#include "agent/signal/signals.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;
using sampling::bit;
using sampling::object_events;

constexpr sampling::EventSet naming_events =
    object_events | bit(Event::reuse) | bit(Event::false_sharing);
constexpr sampling::EventSet access_events =
    naming_events | bit(Event::dead_store) | bit(Event::silent_store) | bit(Event::redundant_load);

// The list is written like "0" or "0-1,4". A kernel without NUMA has no nodes in its sysfs.
std::uint64_t count_nodes() {
  const auto list = read_file("/sys/devices/system/node/online");
  if (!list) return read_file("/sys/devices/system/cpu/online") ? 1 : 0;
  std::uint64_t count = 0;
  for (const std::string_view range : split(trim(*list), ',')) {
    const auto ends = split(range, '-');
    if (ends.empty()) continue;
    count += 1 + parse_integer<unsigned>(ends.back()).value_or(0) -
             parse_integer<unsigned>(ends.front()).value_or(0);
  }
  return count;
}

class AccessEngine final : public Engine {
 public:
  AccessEngine(Recording& recording, sampling::EventSet events) : recording_(recording) {
    const Jvm& jvm = recording.jvm;
    const Settings& settings = recording.settings;
    sampling::Sampler& sampler = recording.sampler;
    sampling::DescriptorBudget& budget = recording.budget;
    const bool has_watchpoints = free_watchpoints() >= watchpoints_per_thread;
    if (settings.wants_waste() && !has_watchpoints) throw Error(explain_no_watchpoints(errno));
    if (settings.wants_waste() && budget.left() < watchpoints_per_thread) {
      throw Error(
          "the JVM has too few free file descriptors for watchpoints. Raise its 'ulimit -n'.");
    }
    // Enough for pairs that lie two seconds of CPU time apart.
    const auto heaviest =
        std::uint32_t(std::max<std::int64_t>(256, 4s / settings.waste_interval().value_or(1s)));
    try {
      with_safe_memory([&](const Memory& memory) {
        waste_.reset(new sampling::WasteState{hotspot::Heap::read(memory, jvm.structs(), jvm.vm()),
                                              events, heaviest, budget,
                                              settings.tolerates_rounding});
        if (!(events & naming_events)) return;
        // The sampler misses an object of eight periods once in three thousand times.
        objects_.reset(new sampling::ObjectTables{
            hotspot::Objects::read(memory, jvm.structs(), jvm.vm()), has_watchpoints,
            8 * settings.allocation_period().value_or(0)});
      });
    } catch (const Error& error) {
      throw Error(std::string("this JVM's accesses cannot be sampled, because ") + error.what() +
                  ". Record -e cpu.");
    }
    if (settings.wants(Event::numa)) nodes_ = count_nodes();
    if (has_watchpoints) trap_cost_ = sampling::measure_trap_cost(sampler.signal);
    sampler.waste = waste_.get();
    sampler.objects = objects_.get();
  }

  void prepare(JNIEnv&, const Client&) override {
    if (!objects_ || !recording_.live) return;
    recording_.live->dropping = [this](const TrackedObject& object) {
      objects_->sampled.remove(Address::of(object.reference));
    };
  }

  void gc_finished() override { ++waste_->pauses; }

  void decode(sampling::MessageKind kind, sampling::Bytes message) override {
    using enum sampling::MessageKind;
    switch (kind) {
      case first_access: return add_first_access(message);
      case verdict: return add_verdict(message);
      case member: return object_drain().define_member(message);
      case object: return object_drain().add_object(message);
      case reuse: return object_drain().add_reuse(message, first_accesses_);
      case store: return object_drain().add_store(message);
      default: return;
    }
  }

  void note_typed_sample(const TypedSample& typed) override {
    if (!objects_ || !recording_.live || typed.head.event != Event::alloc) return;
    object_drain().define_site(sampling::site_key_of(typed.frames), typed.sample.stack);
    if (recording_.settings.wants(Event::objects))
      recording_.drain->writer().add_sample(event_name(Event::objects), typed.sample);
  }

  void carry_over(recording::StackCarrier& carrier) override {
    for (auto& [watch, stack] : first_accesses_) carrier.carry(stack);
    if (!objects_) return;
    objects_->members.clear();
    object_drain().carry_over(carrier, objects_->sampled);
  }

  std::uint64_t samples() const override {
    std::uint64_t sum = object_drain_ ? object_drain_->samples() : 0;
    for (const Event event : waste_events)
      sum += waste_->counts[raw(event)][raw(sampling::Count::tick_armed)];
    return sum;
  }

  void describe(Event event, recording::EventStatus& status) override {
    if (!(bit(event) & access_events)) return;
    const sampling::Tickers& tickers = *recording_.tickers;
    status.weighting = bit(event) & object_events  ? tickers.object_weighting()
                       : tickers.counts_accesses() ? "accesses"
                                                   : "time";
    status.sampler = status.weighting == "time" ? "look-ahead" : "pmu";
    status.counts.clear();
    if (event == Event::numa) status.counts.push_back({"nodes", nodes_});
    for (std::size_t i = 0; i < sampling::count_names.size(); ++i) {
      const std::uint64_t value = waste_->counts[raw(event)][i];
      const bool is_always_listed =
          !(bit(event) & object_events) && i < raw(sampling::Count::tick_sampled);
      if (value > 0 || is_always_listed)
        status.counts.push_back({std::string(sampling::count_names[i]), value});
    }
  }

  // The cost outside the handlers: delivering signals, and code that is slower while a watchpoint
  // is armed.
  void add_totals(recording::Progress& totals) override {
    totals.watchpoint_time = trap_cost_ * std::int64_t(totals.signals - totals.timer_signals) +
                             Nanos(waste_->slowdown_nanos);
  }

  std::vector<Notice> notices() const override {
    std::vector<Notice> notices;
    if (const std::string& counter = recording_.settings.missing_counter; !counter.empty()) {
      notices.push_back(
          {{"counter-replaced",
            "the counter " + in_quotes(counter) +
                " is not available on this machine, so look-ahead picks the accesses in "
                "its place. The figures are weighted by time, and not by that counter."}});
    }
    if (!recording_.live && (waste_->events & object_events)) {
      notices.push_back(
          {{"no-sites",
            "this JDK does not hand out the objects that it allocates, so accesses have "
            "their class and field, and no allocation site. Use JDK 11 or later for that."}});
    }
    if (nodes_ == 1) {
      notices.push_back({{"one-node",
                          "this machine has one NUMA node, so every access is local and numa has "
                          "nothing to find."}});
    } else if (const int error = objects_ ? objects_->node_error.load() : 0) {
      notices.push_back({{"nodes-denied",
                          "numa cannot tell where pages lie (move_pages: " + describe_errno(error) +
                              "). Docker's default seccomp profile denies that call, whatever the "
                              "capabilities: use one that allows it."}});
    }
    return notices;
  }

 private:
  ObjectDrain& object_drain() {
    return object_drain_ ? *object_drain_ : object_drain_.emplace(*recording_.drain);
  }

  void add_first_access(sampling::Bytes message) {
    const auto head = sampling::take<sampling::FirstAccessMessage>(message);
    first_accesses_[head.watch] = recording_.drain->stack_of(message);
  }

  void add_verdict(sampling::Bytes message) {
    Drain& drain = *recording_.drain;
    const auto head = sampling::take<sampling::VerdictMessage>(message);
    const StackId second = head.wasted ? drain.stack_of(message) : StackId{};
    drain.writer().add_verdict(event_name(head.event),
                               {drain.since_origin(head.time), head.thread,
                                first_accesses_[head.watch], second, head.weight, head.wasted});
  }

  Recording& recording_;
  std::unique_ptr<sampling::WasteState> waste_;
  std::unique_ptr<sampling::ObjectTables> objects_;
  Nanos trap_cost_{};
  std::uint64_t nodes_ = 0;  // For numa. 0 if unknown.
  std::optional<ObjectDrain> object_drain_;
  std::map<std::uint16_t, StackId> first_accesses_;  // By watch.
};

}  // namespace

std::unique_ptr<Engine> make_access_engine(Recording& recording, JNIEnv&) {
  sampling::EventSet events = 0;
  for (const EventRequest& request : recording.settings.events)
    events |= bit(request.event) & access_events;
  return events == 0 ? nullptr : std::make_unique<AccessEngine>(recording, events);
}

}  // namespace jitsight::agent
