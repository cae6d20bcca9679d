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
constexpr std::array<EventInfo, event_count> event_table{{{"cpu", 10ms}, {"wall", 50ms}}};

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
  return names;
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

void SettingsBuilder::add_event(std::string_view text) {
  const std::size_t at = text.find('@');
  const std::string name = lower_case(trim(text.substr(0, at)));
  const auto* info = std::ranges::find(event_table, name, &EventInfo::name);
  if (info == event_table.end()) {
    throw Error("unknown event " + in_quotes(trim(text.substr(0, at))) + ". The events are " +
                known_events() + ".");
  }
  // An interval of 0 stands for the default until `build` knows what that is.
  const EventRequest request{
      static_cast<Event>(info - event_table.begin()),
      at == std::string_view::npos ? 0ns : parse_interval(text.substr(at + 1), "rate of " + name)};
  const auto earlier = settings_.interval_of(request.event);
  if (!earlier) {
    settings_.events.push_back(request);
  } else if (*earlier != request.interval) {
    throw Error("the event " + name + " is given twice, at different rates. Keep one of them.");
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
  } else if (name == "file") {
    if (value.empty())
      throw Error("the output file's name is empty. Give a name, or leave it out.");
    settings_.file = value;
  } else if (name == "detach" && value.empty()) {
    settings_.detach = true;
  } else {
    throw Error("unknown option " + in_quotes(trim(key)) +
                ". The options are event= (once for each event), interval=, duration=, delay=, "
                "depth=, signal= and file=.");
  }
}

Settings SettingsBuilder::build() const {
  Settings settings = settings_;
  if (settings.events.empty()) settings.events.push_back({Event::cpu, 0ns});
  for (EventRequest& request : settings.events) {
    if (request.interval != 0ns) continue;
    request.interval = interval_.value_or(event_table[raw(request.event)].default_interval);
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
  if (settings.detach) options += ",detach";
  return options;
}

}  // namespace jitsight
