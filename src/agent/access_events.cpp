#include "agent/access_events.h"

#include "agent/safe_memory.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "sampling/signals.h"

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

}  // namespace

AccessEvents::AccessEvents(const Jvm& jvm, const Settings& settings, sampling::Sampler& sampler,
                           sampling::DescriptorBudget& budget) {
  sampling::EventSet events = 0;
  for (const EventRequest& request : settings.events) events |= bit(request.event) & access_events;
  if (events == 0) return;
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
      waste_.reset(new sampling::Waste{hotspot::Heap::read(memory, jvm.structs(), jvm.vm()), events,
                                       heaviest, budget, settings.tolerates_rounding});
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

void AccessEvents::describe(Event event, const sampling::Tickers& tickers,
                            recording::EventStatus& status) const {
  if (!(bit(event) & access_events)) return;
  status.weighting = bit(event) & object_events  ? tickers.object_weighting()
                     : tickers.counts_accesses() ? "accesses"
                                                 : "time";
  status.sampler = status.weighting == "time" ? "look-ahead" : "pmu";
  if (event == Event::numa) status.counts.push_back({"nodes", nodes_});
}

void AccessEvents::take_sites_from(LiveObjects* live) {
  if (!objects_) return;
  lacks_sites_ = !live && (waste_->events & object_events);
  if (!live) return;
  live->dropping = [this](const TrackedObject& object) {
    objects_->sampled.remove(Address::of(object.reference));
  };
}

Nanos AccessEvents::watchpoint_time(std::uint64_t event_signals) const {
  if (!waste_) return {};
  return trap_cost_ * std::int64_t(event_signals) + Nanos(waste_->slowdown_nanos);
}

std::vector<recording::Notice> AccessEvents::notices() const {
  std::vector<recording::Notice> notices;
  if (lacks_sites_) {
    notices.push_back(
        {"no-sites",
         "this JDK does not hand out the objects that it allocates, so accesses have "
         "their class and field, and no allocation site. Use JDK 11 or later for that."});
  }
  if (nodes_ == 1) {
    notices.push_back(
        {"one-node",
         "this machine has one NUMA node, so every access is local and numa has nothing to find."});
  } else if (const int error = objects_ ? objects_->node_error.load() : 0) {
    notices.push_back(
        {"nodes-denied", "numa cannot tell where pages lie (move_pages: " + describe_errno(error) +
                             "). Docker's default seccomp profile denies that call, whatever the "
                             "capabilities: use one that allows it."});
  }
  return notices;
}

void update_access_counts(const sampling::Waste& waste, Event event,
                          recording::EventStatus& status) {
  for (std::size_t i = 0; i < sampling::count_names.size(); ++i) {
    const std::uint64_t value = waste.counts[raw(event)][i];
    const auto known =
        std::ranges::find(status.counts, sampling::count_names[i], &recording::Count::name);
    const bool is_always_listed =
        !(bit(event) & object_events) && i < raw(sampling::Count::tick_sampled);
    if (known != status.counts.end()) {
      known->value = value;
    } else if (value > 0 || is_always_listed) {
      status.counts.push_back({std::string(sampling::count_names[i]), value});
    }
  }
}

}  // namespace jitsight::agent
