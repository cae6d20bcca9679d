#include "agent/events/alloc/tlab_hooks.h"

#include "base/error.h"
#include "linux_perf/perf_probe.h"
#include "native/elf_symbols.h"

namespace jitsight::agent {

std::optional<sampling::TlabHooks> find_tlab_hooks(const Jvm& jvm, JNIEnv& jni,
                                                   const Settings& settings) {
  if (jvm.vm().version >= 11 || !settings.wants(Event::alloc)) return std::nullopt;
  const auto refuse = [](const std::string& why) {
    return Error("before JDK 11, alloc " + why + ", or use JDK 11 or later.");
  };
  if (settings.wants_waste()) {
    throw refuse(
        "needs two of the four debug registers, and watching accesses needs all. Record "
        "them one after the other");
  }
  if (free_watchpoints() < 2) {
    throw refuse(
        "needs two hardware breakpoints, which are not available on this machine. See 'jitsight "
        "doctor'");
  }
  if (!jvm.structs().flag_is_on("UseTLAB")) {
    throw refuse("would stop at every allocation under -XX:-UseTLAB. Leave that option out");
  }
  // Their names vouch for their parameters.
  constexpr std::string_view names[] = {
      "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP8HeapWordmmP6Thread",
      "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP8HeapWordmP6Thread"};
  const auto found =
      native::find_by_name(Address::of(reinterpret_cast<void*>(jni.functions->GetVersion)), names);
  if (!found[0] || !found[1])
    throw refuse("needs 8u262 or later, and a libjvm.so that is not stripped. Install such a JDK");
  return sampling::TlabHooks{found[0], found[1], settings.find(Event::alloc)->period};
}

}  // namespace jitsight::agent
