#include "linux_perf/counter_names.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace jitsight {
namespace {

// Primes, so that the samples do not keep step with a loop.
constexpr std::uint64_t every_few = 11, for_rare = 100'003, for_common = 10'000'019;

// In the order of their numbers in linux/perf_event.h.
constexpr std::string_view hardware_names[] = {"cycles",
                                               "instructions",
                                               "cache-references",
                                               "cache-misses",
                                               "branches",
                                               "branch-misses",
                                               "bus-cycles",
                                               "stalled-cycles-frontend",
                                               "stalled-cycles-backend",
                                               "ref-cycles"};
constexpr std::string_view software_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults"};
constexpr std::string_view cache_names[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                            "iTLB",      "branch",    "node"};
constexpr std::string_view cache_uses[3][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"}};

Counter make_counter(std::string_view name, std::uint32_t type, std::uint64_t config) {
  Counter counter{std::string(name)};
  counter.event.type = type;
  counter.event.config = config;
  const std::string lower = lower_case(name);
  const bool is_common =
      !contains(lower, "miss") &&
      (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || contains(lower, "cycle") ||
       contains(lower, "clk") || contains(lower, "retired"));
  counter.default_period = is_common && !contains(lower, "references") ? for_common : for_rare;
  if (type == PERF_TYPE_TRACEPOINT) {
    counter.default_period = every_few;
    counter.needs_kernel = true;
  } else if (type == PERF_TYPE_SOFTWARE) {
    const bool is_clock = config <= PERF_COUNT_SW_TASK_CLOCK,
               is_switch = config == PERF_COUNT_SW_CONTEXT_SWITCHES;
    const bool is_frequent =
        is_switch || config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN;
    counter.default_period = is_clock ? for_common : is_frequent ? every_few : 1;
    // The kernel's clocks tick no faster than this.
    if (is_clock) counter.least_period = 10'000;
    counter.needs_kernel = is_switch || config == PERF_COUNT_SW_CPU_MIGRATIONS;
  }
  return counter;
}

std::optional<Counter> find_generic(std::string_view name) {
  std::string plain = lower_case(name);
  std::ranges::replace(plain, '_', '-');
  const auto* alias = std::ranges::find(aliases, plain, [](const auto& a) { return a.first; });
  for (Counter& counter : generic_counters()) {
    if (lower_case(counter.name) == (alias == std::end(aliases) ? plain : alias->second))
      return counter;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  return text.starts_with("0x") ? parse_integer<std::uint64_t>(text.substr(2), 16)
                                : parse_integer<std::uint64_t>(text);
}

std::string first_line(const std::string& path) {
  return contains(path, "..") ? "" : std::string(trim(read_file(path).value_or("")));
}

// `format` is like "config:0-7,32-35": the bits that the value fills, from its lowest on.
bool place_bits(perf_event_attr& event, std::string_view format, std::uint64_t value) {
  const std::string_view field = format.substr(0, format.find(':'));
  auto& bits = field == "config1"   ? event.config1
               : field == "config2" ? event.config2
                                    : event.config;
  for (const std::string_view range : split(format.substr(field.size() + 1), ',')) {
    const unsigned first = parse_integer<unsigned>(range.substr(0, range.find('-'))).value_or(64),
                   last = parse_integer<unsigned>(range.substr(range.find('-') + 1)).value_or(0);
    for (unsigned bit = first; bit <= last && bit < 64; ++bit, value >>= 1) {
      bits = (bits & ~(1ULL << bit)) | (value & 1) << bit;
    }
  }
  return value == 0;
}

// The kernel's Documentation/ABI/testing/sysfs-bus-event_source-devices-format and -events.
void apply_term(perf_event_attr& event, const std::string& device, std::string_view term) {
  const std::string key(trim(term.substr(0, term.find('='))));
  const std::string format = key == "config" || key == "config1" || key == "config2"
                                 ? key + ":0-63"
                                 : first_line(device + "/format/" + key);
  const auto value = contains(term, "=") ? parse_number(trim(term.substr(term.find('=') + 1))) : 1;
  if (!contains(format, ":") || !value || !place_bits(event, format, *value)) {
    throw Error("the term " + in_quotes(term) + " does not fit the counters of " +
                in_quotes(base_name(device)) + ". 'perf list' and " + device +
                " name those that do.");
  }
}

std::optional<Counter> find_in_device(std::string_view name) {
  const auto parts = split(name, '/');
  if (parts.size() != 2 || !name.ends_with('/')) return std::nullopt;
  const std::string device = "/sys/bus/event_source/devices/" + std::string(parts[0]);
  const auto type = parse_integer<std::uint32_t>(first_line(device + "/type"));
  if (!type) return std::nullopt;
  perf_event_attr event{};
  for (const std::string_view term : split(parts[1], ',')) {
    const std::string named = first_line(device + "/events/" + std::string(term));
    for (const auto part : split(named.empty() ? term : named, ','))
      apply_term(event, device, part);
  }
  Counter counter = make_counter(name, *type, event.config);
  counter.event.config1 = event.config1;
  counter.event.config2 = event.config2;
  return counter;
}

std::optional<Counter> find_tracepoint(std::string_view name) {
  if (split(name, ':').size() != 2) return std::nullopt;
  std::string path(name);
  std::ranges::replace(path, ':', '/');
  for (const char* root : {"/sys/kernel/tracing/events/", "/sys/kernel/debug/tracing/events/"}) {
    const auto id = parse_number(first_line(root + path + "/id"));
    if (id) return make_counter(name, PERF_TYPE_TRACEPOINT, *id);
  }
  return std::nullopt;
}

// Loaded on demand, so that neither the command nor the JVM needs it otherwise. See
// pfm_get_os_event_encoding(3).
std::optional<Counter> find_in_libpfm(std::string_view name) {
  struct Encoding {
    perf_event_attr* event;
    char** full_name;
    std::size_t size;
    int index, cpu, flags, padding;
  };
  using Encode = int (*)(const char*, int, int, Encoding*);
  static const Encode encode = []() -> Encode {
    void* library = ::dlopen("libpfm.so.4", RTLD_NOW);
    const auto initialize =
        reinterpret_cast<int (*)()>(library ? ::dlsym(library, "pfm_initialize") : nullptr);
    if (!initialize || initialize() != 0) return nullptr;
    return reinterpret_cast<Encode>(::dlsym(library, "pfm_get_os_event_encoding"));
  }();
  constexpr int user_and_kernel = 8 | 1, for_perf_events = 1;
  perf_event_attr event{};
  event.size = PERF_ATTR_SIZE_VER3;
  Encoding encoding{&event, nullptr, sizeof(Encoding), 0, 0, 0, 0};
  if (!encode ||
      encode(std::string(name).c_str(), user_and_kernel, for_perf_events, &encoding) != 0) {
    return std::nullopt;
  }
  Counter counter = make_counter(name, event.type, event.config);
  counter.event.config1 = event.config1;
  counter.event.config2 = event.config2;
  return counter;
}

}  // namespace

std::vector<Counter> generic_counters() {
  std::vector<Counter> counters;
  for (std::size_t i = 0; i < std::size(hardware_names); ++i) {
    counters.push_back(make_counter(hardware_names[i], PERF_TYPE_HARDWARE, i));
  }
  for (std::size_t cache = 0; cache < std::size(cache_names); ++cache) {
    for (std::size_t use = 0; use < 6; ++use) {
      const std::string name =
          std::string(cache_names[cache]) + "-" + std::string(cache_uses[use / 2][use % 2]);
      counters.push_back(
          make_counter(name, PERF_TYPE_HW_CACHE, cache | use / 2 << 8 | use % 2 << 16));
    }
  }
  for (std::size_t i = 0; i < std::size(software_names); ++i) {
    counters.push_back(make_counter(software_names[i], PERF_TYPE_SOFTWARE, i));
  }
  return counters;
}

std::optional<Counter> look_up_counter(std::string_view name) {
  if (name.empty()) return std::nullopt;
  if (contains(name, "/")) return find_in_device(name);
  if (auto generic = find_generic(name)) return generic;
  const auto code =
      name.starts_with('r') ? parse_integer<std::uint64_t>(name.substr(1), 16) : std::nullopt;
  if (code) return make_counter(name, PERF_TYPE_RAW, *code);
  if (auto tracepoint = find_tracepoint(name)) return tracepoint;
  return find_in_libpfm(name);
}

}  // namespace jitsight
