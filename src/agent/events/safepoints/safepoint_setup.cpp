#include "agent/events/safepoints/safepoint_setup.h"

#include "agent/jvm/safe_memory.h"
#include "native/elf_symbols.h"

namespace jitsight::agent {
namespace {

using namespace std::string_view_literals;

// Where the JVM keeps the value of a performance counter. An entry has the offset of its value in
// the word before its name (PerfDataEntry, share/runtime/perfMemory.hpp).
Address perf_counter(const hotspot::VmStructs& structs, std::string_view name) {
  constexpr std::int64_t entry_bytes = 20;
  const auto start = structs.address_of("PerfMemory::_start"),
             top = structs.address_of("PerfMemory::_top");
  if (!start || !top) return {};
  const auto pointer_at = [](Address variable) {
    return *reinterpret_cast<const char* const*>(variable.value);
  };
  const std::string_view entries(pointer_at(*start), pointer_at(*top));
  const std::size_t at = entries.find(name);
  if (at == entries.npos || at < entry_bytes) return {};
  std::int32_t offset = 0;
  std::memcpy(&offset, &entries[at - sizeof offset], sizeof offset);
  return Address::of(&entries[at]) + (offset - entry_bytes);
}

}  // namespace

std::optional<sampling::SafepointVariables> find_safepoint_variables(const Jvm& jvm) {
  constexpr std::string_view counter = "_ZN20SafepointSynchronize18_safepoint_counterE";
  constexpr std::string_view tracing[] = {counter,
                                          "_ZN16SafepointTracing29_last_safepoint_begin_time_nsE",
                                          "_ZN16SafepointTracing27_last_safepoint_end_time_nsE",
                                          "_ZN16SafepointTracing28_last_safepoint_sync_time_nsE",
                                          "_ZN16SafepointTracing17_last_app_time_nsE",
                                          "_ZN16SafepointTracing13_current_typeE",
                                          "_ZN12VM_Operation6_namesE"};
  constexpr std::string_view timers[] = {
      counter, "_ZN14RuntimeService16_safepoint_timerE", "_ZN14RuntimeService10_app_timerE",
      "_ZN2os15elapsed_counterEv", "_ZN8VMThread17_cur_vm_operationE"};
  const bool has_tracing = jvm.vm().version >= 13;
  const auto found =
      native::find_by_name(jvm.exported_symbol("JNI_CreateJavaVM"),
                           has_tracing ? std::span<const std::string_view>(tracing) : timers);
  if (std::ranges::count(found, Address{}) > 0) return std::nullopt;

  sampling::SafepointVariables variables{};
  variables.counter = found[0];
  variables.start = found[1];
  variables.end = found[2];
  if (has_tracing) {
    variables.reached = found[3];
    variables.time_since_last = found[4];
    variables.type = found[5];
    variables.names = found[6];
    return variables;
  }
  // Being preempted between the two clocks could only make the origin seem later.
  const auto elapsed = reinterpret_cast<std::int64_t (*)()>(found[3].value);
  variables.clock_origin = Nanos::max();
  for (int i = 0; i < 5; ++i) {
    const Nanos since_origin(elapsed());
    variables.clock_origin = std::min(variables.clock_origin, now() - since_origin);
  }
  variables.current_operation = found[4];
  variables.total_time_to_reach = perf_counter(jvm.structs(), "sun.rt.safepointSyncTime\0"sv);
  return variables.total_time_to_reach ? std::optional(variables) : std::nullopt;
}

std::string name_of_operation(const sampling::SafepointVariables& variables, Address operation) {
  if (!operation) return "";
  if (variables.has_tracing())
    return with_safe_memory(
        [&](const Memory& memory) { return hotspot::read_text(memory, operation); });
  // Such as "_ZTV13VM_ThreadDump".
  const std::string symbol = native::variable_at(operation);
  const std::size_t name = symbol.find("VM_");
  return symbol.starts_with("_ZTV") && name != symbol.npos ? symbol.substr(name + 3) : "";
}

void look_for_safepoints(const sampling::Sampler& sampler) {
  sampling::SafepointWatch* watch = sampler.safepoints;
  if (watch && watch->has_news())
    with_safe_memory([&](const Memory& memory) { watch->look(memory); });
}

}  // namespace jitsight::agent
