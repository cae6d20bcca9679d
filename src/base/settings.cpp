#include "base/settings.h"

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"

namespace jitsight {
namespace {

using namespace std::chrono_literals;

struct EventInfo {
  std::string_view name;
  Nanos default_interval;
};
constexpr std::array<EventInfo, event_count> event_table{{{"cpu", 10ms},
                                                          {"wall", 50ms},
                                                          {"dead-store", 10ms},
                                                          {"silent-store", 10ms},
                                                          {"redundant-load", 10ms}}};

constexpr std::array<std::string_view, 3> sampler_names = {"auto", "pmu", "look-ahead"};

struct SignalInfo {
  std::string_view name;
  int number;
};
// Real-time signals are left out: they queue, and when a descriptor's queue overflows the kernel
// sends SIGIO, which ends the process. The others left out belong to the JVM or to job control.
constexpr auto usable_signals = std::to_array<SignalInfo>({{"prof", SIGPROF},
                                                           {"vtalrm", SIGVTALRM},
                                                           {"stkflt", SIGSTKFLT},
                                                           {"pwr", SIGPWR},
                                                           {"usr1", SIGUSR1},
                                                           {"alrm", SIGALRM},
                                                           {"urg", SIGURG},
                                                           {"io", SIGIO}});

Nanos parse_interval(std::string_view text, const std::string& what) {
  const Nanos interval = parse_duration(text, what);
  if (interval < 100us || interval > 1h) {
    throw Error(what + ": " + in_quotes(text) + " is outside the limits, which are 100us and 1h.");
  }
  return interval;
}

int parse_signal(std::string_view text) {
  std::string name = lower_case(text), choices;
  if (name.starts_with("sig")) name.erase(0, 3);
  for (const SignalInfo& signal : usable_signals) {
    if (name == signal.name || name == std::to_string(signal.number)) return signal.number;
    choices += (choices.empty() ? "" : ", ") + signal_name(signal.number);
  }
  throw Error("signal: " + in_quotes(text) + " cannot be used for sampling. Choose one of " +
              choices + ".");
}

std::uint32_t parse_depth(std::string_view text) {
  const auto depth = parse_integer<std::uint32_t>(text);
  if (!depth || *depth < 1 || *depth > max_depth) {
    throw Error("depth: " + in_quotes(text) + " is not a number of frames from 1 to " +
                std::to_string(max_depth) + ".");
  }
  return *depth;
}

std::string known_events() {
  std::string names;
  for (const EventInfo& info : event_table) (names += names.empty() ? "" : ", ") += info.name;
  return names + " and waste, which is those three";
}

// People type look_ahead and dead_store as well.
std::string plain_word(std::string_view text) {
  std::string word = lower_case(trim(text));
  std::ranges::replace(word, '_', '-');
  return word;
}

AccessSampler parse_sampler(std::string_view text) {
  const auto* found = std::ranges::find(sampler_names, plain_word(text));
  if (found == sampler_names.end()) {
    throw Error("unknown sampler " + in_quotes(text) +
                ". The samplers are auto, pmu and look-ahead.");
  }
  return static_cast<AccessSampler>(found - sampler_names.begin());
}

bool is_waste(const EventRequest& request) {
  return std::ranges::count(waste_events, request.event) > 0;
}

}  // namespace

std::string_view event_name(Event event) { return event_table[raw(event)].name; }

std::string signal_name(int signal) {
  const auto* found = std::ranges::find(usable_signals, signal, &SignalInfo::number);
  if (found == usable_signals.end()) return "signal " + std::to_string(signal);
  std::string name = "SIG";
  for (const char c : found->name) name += c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

std::optional<Nanos> Settings::interval_of(Event event) const {
  const auto found = std::ranges::find(events, event, &EventRequest::event);
  if (found == events.end()) return std::nullopt;
  return found->interval;
}

std::optional<Nanos> Settings::waste_interval() const {
  const auto found = std::ranges::find_if(events, is_waste);
  if (found == events.end()) return std::nullopt;
  return found->interval;
}

void SettingsBuilder::add_event(std::string_view text) {
  const std::size_t at = text.find('@');
  const std::string name = plain_word(text.substr(0, at));
  const auto* info = std::ranges::find(event_table, name, &EventInfo::name);
  if (info == event_table.end() && name != "waste") {
    throw Error("unknown event " + in_quotes(trim(text.substr(0, at))) + ". The events are " +
                known_events() + ".");
  }
  // An interval of 0 stands for the default until `build` knows what that is.
  const Nanos interval =
      at == std::string_view::npos ? 0ns : parse_interval(text.substr(at + 1), "rate of " + name);
  if (name != "waste") return add_event(static_cast<Event>(info - event_table.begin()), interval);
  for (const Event event : waste_events) add_event(event, interval);
}

void SettingsBuilder::add_event(Event event, Nanos interval) {
  const auto earlier = settings_.interval_of(event);
  if (!earlier) {
    settings_.events.push_back({event, interval});
  } else if (*earlier != interval) {
    throw Error("the event " + std::string(event_name(event)) +
                " is given twice, at different rates. Keep one of them.");
  }
}

void SettingsBuilder::set(std::string_view key, std::string_view value) {
  const std::string name = lower_case(trim(key));
  if (name != "file") value = trim(value);
  if (name == "event") {
    const auto events = split(value, ',');
    if (events.empty()) add_event("");
    for (const std::string_view event : events) add_event(event);
  } else if (name == "interval") {
    interval_ = parse_interval(value, name);
  } else if (name == "duration") {
    settings_.duration = parse_duration(value, name);
    if (settings_.duration == 0ns) {
      throw Error("duration: 0 would record nothing. Leave it out to record without a limit.");
    }
  } else if (name == "delay") {
    settings_.delay = parse_duration(value, name);
  } else if (name == "depth") {
    settings_.depth = parse_depth(value);
  } else if (name == "signal") {
    settings_.signal = parse_signal(value);
  } else if (name == "sampler") {
    settings_.sampler = parse_sampler(value);
  } else if (name == "pmu-event" && plain_word(value) == "page-faults") {
    settings_.pmu_on_page_faults = true;
  } else if (name == "file") {
    if (value.empty())
      throw Error("the output file's name is empty. Give a name, or leave it out.");
    settings_.file = value;
  } else if (name == "detach" && value.empty()) {
    settings_.detach = true;
  } else {
    throw Error("unknown option " + in_quotes(trim(key)) +
                ". The options are event= (once for each event), interval=, duration=, delay=, "
                "depth=, signal=, sampler= and file=.");
  }
}

Settings SettingsBuilder::build() const {
  Settings settings = settings_;
  if (settings.events.empty()) settings.events.push_back({Event::cpu, 0ns});
  for (EventRequest& request : settings.events) {
    if (request.interval != 0ns) continue;
    request.interval = interval_.value_or(event_table[raw(request.event)].default_interval);
  }
  for (const EventRequest& request : settings.events) {
    if (!is_waste(request) || request.interval == settings.waste_interval()) continue;
    throw Error(
        "the waste events share one sampler, so they need one rate. Give each the same, or use "
        "-i.");
  }
  return settings;
}

Settings parse_settings(std::string_view options) {
  SettingsBuilder builder;
  for (const std::string_view option : split(options, ',')) {
    if (trim(option).empty()) continue;
    const std::size_t equals = option.find('=');
    builder.set(option.substr(0, equals),
                equals == std::string_view::npos ? "" : trim(option.substr(equals + 1)));
  }
  return builder.build();
}

std::string to_option_string(const Settings& settings) {
  std::string options = "depth=" + std::to_string(settings.depth);
  for (const EventRequest& request : settings.events) {
    options += ",event=" + std::string(event_name(request.event)) + "@" +
               format_duration(request.interval);
  }
  options += ",delay=" + format_duration(settings.delay);
  if (settings.duration) options += ",duration=" + format_duration(*settings.duration);
  if (settings.signal) options += ",signal=" + signal_name(*settings.signal);
  if (settings.sampler != AccessSampler::automatic) {
    options += ",sampler=" + std::string(sampler_names[raw(settings.sampler)]);
  }
  if (settings.pmu_on_page_faults) options += ",pmu-event=page-faults";
  if (settings.detach) options += ",detach";
  return options;
}

}  // namespace jitsight
