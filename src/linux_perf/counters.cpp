#include "linux_perf/counters.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "linux_perf/counter_names.h"
#include "linux_perf/perf_probe.h"

namespace jitsight {
namespace {

struct Modifiers {
  // False if `word` is no modifier, but a part of the event's name.
  bool take(std::string_view word, std::string_view whole) {
    if (const std::string lower = lower_case(word); lower.starts_with("precise")) {
      const auto level =
          lower.starts_with("precise=") ? parse_integer<unsigned>(word.substr(8)) : std::nullopt;
      precise = level.value_or(UINT8_MAX);
    } else if (!word.empty() && word.find_first_not_of("ukp") == word.npos) {
      user |= contains(word, "u");
      kernel |= contains(word, "k");
      precise += std::ranges::count(word, 'p');
    } else {
      return false;
    }
    if (precise > 3) {
      throw Error(in_quotes(word) + " in " + in_quotes(whole) +
                  " is no level of precision. Write precise=0, 1, 2 or 3.");
    }
    return true;
  }

  unsigned precise = 0;
  bool user = false, kernel = false;
};

// 0, or why it cannot be opened.
int try_event(const perf_event_attr& event) {
  const int fd = open_perf_event(event, 0), error = errno;
  return Fd(fd) ? 0 : error;
}

// Leaves in `event` the form that was tried last.
int try_counter(const Counter& counter, perf_event_attr& event) {
  event = counter.event;
  event.sample_period = counter.nearest_period(counter.default_period);
  event.disabled = true;
  const bool may_sample_kernel = event.exclude_kernel || perf_traps_wait_for_user_mode();
  const int error = may_sample_kernel ? try_event(event) : EACCES;
  if (error != EACCES || counter.needs_kernel) return error;
  event.exclude_kernel = event.exclude_hv = true;
  return try_event(event);
}

std::string explain_failure(const Counter& counter, int error) {
  const std::string name = in_quotes(counter.name);
  const bool is_denied = error == EACCES || error == EPERM || error == ENOSYS;
  if (counter.needs_kernel && !perf_traps_wait_for_user_mode()) {
    return "the event " + name +
           " happens in the kernel, and before Linux 6.11 its signals would cut the program's "
           "system calls short. 'jitsight perf record' can sample it.";
  }
  if (is_denied && counter.needs_kernel && !usable_counters().empty()) {
    return "the event " + name +
           " happens in the kernel, and sampling the kernel is denied. 'sudo sysctl "
           "kernel.perf_event_paranoid=1' allows it.";
  }
  if (is_denied) return "the event " + name + " is denied (" + explain_perf_denial(error) + ").";
  Counter imprecise = counter;
  imprecise.event.precise_ip = 0;
  if (counter.event.precise_ip > 0 && is_usable(imprecise)) {
    return "this machine cannot sample " + name +
           " that precisely. Lower the level, or leave it out.";
  }
  return "this machine has no counter for " + name + " (" + describe_errno(error) +
         "). Most virtual machines have none.";
}

}  // namespace

std::optional<Counter> find_counter(std::string_view name) {
  // The modifiers of "pmu/terms/pp" follow the slash.
  const std::size_t slash = name.rfind('/');
  const std::size_t end = slash == name.npos ? std::min(name.size(), name.find(':')) : slash + 1;
  std::string event(name.substr(0, end)), suffix;
  Modifiers modifiers;
  for (std::string_view rest = name.substr(end); !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find(':', 1));
    rest.remove_prefix(part.size());
    (modifiers.take(part.substr(part.starts_with(':') ? 1 : 0), name) ? suffix : event) += part;
  }
  auto counter = look_up_counter(event);
  if (!counter) return std::nullopt;
  counter->name += lower_case(suffix);
  counter->event.precise_ip = modifiers.precise;
  counter->event.exclude_kernel = counter->event.exclude_hv = modifiers.user && !modifiers.kernel;
  counter->event.exclude_user = modifiers.kernel && !modifiers.user;
  if (counter->needs_kernel && counter->event.exclude_kernel) {
    throw Error(in_quotes(name) +
                " would have no samples, because the event happens in the kernel. "
                "Leave out the modifier u.");
  }
  counter->needs_kernel |= counter->event.exclude_user;
  // On AMD a precise event is IBS's, which before Linux 6.15 takes no other periods.
  const auto ibs = pmu_type("ibs_op");
  if (ibs && (modifiers.precise > 0 || counter->event.type == ibs ||
              counter->event.type == pmu_type("ibs_fetch"))) {
    counter->period_step = 16;
  }
  return counter;
}

bool is_usable(const Counter& counter) {
  perf_event_attr event;
  return try_counter(counter, event) == 0;
}

perf_event_attr usable_event(std::string_view name) {
  const auto counter = find_counter(name);
  if (!counter) throw Error("unknown event " + in_quotes(name) + ". " + suggest_in_place_of(name));
  perf_event_attr event;
  const int error = try_counter(*counter, event);
  if (error == 0) return event;
  throw Error(explain_failure(*counter, error) + " " + suggest_in_place_of(name));
}

// Linux: tools/perf/Documentation/intel-hybrid.txt.
std::vector<perf_event_attr> for_each_kind_of_core(const perf_event_attr& event,
                                                   std::span<const std::uint32_t> core_types) {
  const bool is_generic = event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE;
  if (!is_generic || core_types.empty()) return {event};
  std::vector<perf_event_attr> events;
  for (const std::uint64_t type : core_types) events.emplace_back(event).config |= type << 32;
  return events;
}

std::vector<std::uint32_t> hybrid_core_types() {
  std::vector<std::uint32_t> types;
  for (const char* device : {"cpu_core", "cpu_atom", "cpu_lowpower"}) {
    if (const auto type = pmu_type(device)) types.push_back(*type);
  }
  return types;
}

std::vector<std::string> usable_counters() {
  std::vector<std::string> names;
  for (const Counter& counter : generic_counters()) {
    if (is_usable(counter)) names.push_back(counter.name);
  }
  return names;
}

std::string suggest_in_place_of(std::string_view name) {
  // The first match wins.
  static constexpr std::pair<std::string_view, std::string_view> substitutes[] = {
      {"branch", "-e cpu shows where the time goes"},
      {"miss", "-e objects estimates the time that accesses stall"},
      {"cache", "-e objects estimates the time that accesses stall"},
      {"_stores", "-e waste finds wasted accesses with no counter"},
      {"_loads", "-e waste finds wasted accesses with no counter"},
      {"switch", "-e wall shows where threads wait"},
      {"", "-e cpu shows where the time goes"}};
  const auto* substitute = std::ranges::find_if(
      substitutes, [&](const auto& entry) { return contains(lower_case(name), entry.first); });
  std::string usable;
  for (const std::string& counter : usable_counters())
    (usable += usable.empty() ? "" : ", ") += counter;
  return "In its place, " + std::string(substitute->second) + ". " +
         (usable.empty() ? "No perf event works here."
                         : "These perf events work here: " + usable + ".");
}

}  // namespace jitsight
