#include "agent/verify/compilers.h"

#include <algorithm>
#include <thread>

#include "agent/jvm/safe_memory.h"
#include "base/file.h"
#include "base/text.h"
#include "hotspot/code/code_list.h"
#include "hotspot/code/debug_info.h"
#include "hotspot/code/method.h"
#include "hotspot/layout/statics.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

constexpr Nanos poll_interval = 10ms;

std::optional<MethodName> name_of(const Memory& memory, const hotspot::Vm& vm, Address method,
                                  std::span<std::uint8_t> buffer) {
  const auto text_of = [&](Address symbol) {
    const auto length = hotspot::copy_symbol(memory, vm, symbol, buffer);
    return std::string(reinterpret_cast<char*>(buffer.data()), length.value_or(0));
  };
  const auto view = hotspot::MethodView::read(memory, vm, method);
  if (!view) return std::nullopt;
  return MethodName{text_of(view->holder_name), text_of(view->name)};
}

// Their folders in /proc. The JVM adds and ends such threads as it needs them.
std::vector<std::string> compiler_threads() {
  std::vector<std::string> folders;
  for (const int tid : numbered_entries("/proc/self/task")) {
    const std::string folder = "/proc/self/task/" + std::to_string(tid);
    const std::string name = read_file(folder + "/comm").value_or("");
    if (name.starts_with("C1 Compiler") || name.starts_with("C2 Compiler") ||
        name.starts_with("JVMCI")) {
      folders.push_back(folder);
    }
  }
  return folders;
}

// Its CPU time would not do: on a busy machine it may be waiting for a core.
bool is_at_work(const std::string& thread) {
  return contains(read_file(thread + "/stat").value_or(""), ") R ");
}

}  // namespace

CompiledCode CompiledCode::list(const Jvm& jvm) {
  const hotspot::Vm& vm = jvm.vm();
  const hotspot::CodeList cache(vm, jvm.structs());
  return with_safe_memory([&](const Memory& memory) {
    const hotspot::Offset state = hotspot::Statics(memory, jvm.structs()).offset("nmethod::_state");
    constexpr std::uint8_t state_in_use = 0;
    CompiledCode code;
    std::vector<Address> headers;
    std::vector<std::uint8_t> buffer(65'535);
    cache.list_headers(memory, headers);
    for (const Address header : headers) {
      const auto blob = cache.blob_at(memory, header);
      if (!blob) continue;
      code.share_of_cache += memory.read<std::int32_t>(header + vm.layout.blob.size).value_or(0) /
                             double(vm.code.end - vm.code.begin);
      if (blob->kind != hotspot::BlobKind::compiled) continue;
      const auto id = memory.read<std::uint32_t>(header + vm.layout.nmethod.compile_id);
      if (!id || memory.read<std::uint8_t>(header + state) != state_in_use) continue;
      auto method = name_of(memory, vm, cache.method_of(memory, *blob), buffer);
      if (!method) continue;
      const hotspot::DebugInfo info(memory, vm, *blob);
      code.in_use.push_back(
          {std::move(*method), *id, info.size(), info.has_records_between_safepoints()});
      code.last_compile_id = std::max(code.last_compile_id, *id);
    }
    return code;
  });
}

void await_present_compilations() {
  std::vector<std::string> busy = compiler_threads();
  for (const Nanos deadline = now() + 2s; !busy.empty() && now() < deadline;) {
    std::this_thread::sleep_for(poll_interval);
    std::erase_if(busy, std::not_fn(is_at_work));
  }
}

bool await_idle_compilers(const Jvm& jvm, const std::function<bool()>& give_up) {
  // A spell also takes CPU time, since only running code asks for compilations.
  constexpr Nanos spell = 400ms, longest_spell = 1500ms;
  constexpr int polls_for_each_busy_one = 10;
  for (const Nanos deadline = now() + max_settling_time; now() < deadline;) {
    const std::vector<std::string> threads = compiler_threads();
    // Some builds of JDK 8 do not name their threads. There, only new code shows their work.
    const auto last_id = [&] {
      return threads.empty() ? CompiledCode::list(jvm).last_compile_id : 0;
    };
    const std::uint32_t id_before = last_id();
    const Nanos start = now(), cpu_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    const auto spell_is_over = [&] {
      const Nanos time = now() - start, cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
      return std::min(time, cpu) >= spell || time >= longest_spell;
    };
    int polls = 0, busy_polls = 0;
    bool busy = false;
    for (; !spell_is_over(); ++polls) {
      if (give_up()) return true;
      std::this_thread::sleep_for(poll_interval);
      busy = std::ranges::any_of(threads, is_at_work);
      busy_polls += busy ? 1 : 0;
    }
    if (!busy && busy_polls * polls_for_each_busy_one <= polls && last_id() == id_before)
      return true;
  }
  return false;
}

}  // namespace jitsight::agent
