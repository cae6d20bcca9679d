// dl_iterate_phdr's lock guards the libraries and the state here. Nothing is allocated under it,
// because an allocator that takes backtraces wants that lock while it holds its own.
#include "agent/events/native_memory/redirection.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>

#include <cerrno>
#include <cstdio>

#include "agent/events/native_memory/hooks.h"
#include "agent/events/native_memory/loaded_library.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

using sampling::hook_of;
using sampling::hooked_functions;
using sampling::native_hooks;
using Slot = LoadedLibrary::Slot;

struct State {
  std::atomic<bool> is_on, has_unbound_calls;
  std::atomic<std::uint64_t> loads_seen;
  Address in_jvm, in_libc, dlsym;
  std::array<std::array<char, 400>, 32> refusals;
  std::atomic<std::size_t> refusal_count;
};
constinit State state{};

// Goes on while `use` returns true.
template <typename Use>
void for_each_library(Use use) {
  ::dl_iterate_phdr([](dl_phdr_info* info, std::size_t,
                       void* data) { return (*static_cast<Use*>(data))(*info) ? 0 : 1; },
                    &use);
}

Dl_info library_at(const void* address) {
  Dl_info info{};
  ::dladdr(address, &info);
  return info;
}

const void* in_libc() { return ::gnu_get_libc_version(); }

// The JVM looks up a symbol of each library that it loads, before it calls any. A hook for dlopen
// would change who the caller is, by which the linker searches for files.
void* look_up_symbol(void* library, const char* name) {
  const int error = errno;
  update_redirection(false);
  errno = error;
  return reinterpret_cast<decltype(&::dlsym)>(state.dlsym.value)(library, name);
}

struct Call {
  Address original, hook;
  bool is_of_allocator;
};

std::optional<Call> call_of(const LoadedLibrary& library, const Slot& slot) {
  if (slot.symbol == "dlsym" && library.contains(state.in_jvm))
    return Call{state.dlsym, Address::of(reinterpret_cast<void*>(look_up_symbol)), false};
  // Most names of a large library are C++ names, and few of those are operators.
  if (slot.symbol.starts_with("_Z") && !starts_with_any(slot.symbol, {"_Zn", "_Zd"}))
    return std::nullopt;
  for (std::size_t i = 0; i < hooked_functions.size(); ++i) {
    if (slot.symbol != hooked_functions[i].symbol || !native_hooks.originals[i]) continue;
    // In a program that is not position-independent, a function's address may be its own PLT entry.
    if (library.contains(native_hooks.originals[i]) && !library.contains(state.in_libc)) break;
    return Call{native_hooks.originals[i], hook_of(i), !hooked_functions[i].maps_pages()};
  }
  return std::nullopt;
}

template <typename Use>
void for_each_call(const LoadedLibrary& library, Use use) {
  library.for_each_slot([&](const Slot& slot) {
    if (const auto call = call_of(library, slot))
      use(slot, *call, Address{std::atomic_ref(*slot.word)});
  });
}

void refuse(const dl_phdr_info& info, const char* reason) {
  const std::size_t count = state.refusal_count;
  if (count == state.refusals.size()) return;
  auto& text = state.refusals[count];
  text = {};
  const std::string_view name = *info.dlpi_name ? base_name(info.dlpi_name) : "the launcher";
  std::snprintf(text.data(), text.size(), "%.*s, because %s", int(name.size()), name.data(),
                reason);
  if (std::count(state.refusals.begin(), state.refusals.begin() + count, text) == 0)
    ++state.refusal_count;
}

bool is_linker(const LoadedLibrary& library) { return library.contains({::getauxval(AT_BASE)}); }

// Where several libraries define malloc, a call that is not bound yet might go to any of them. One
// that is bound shows where the library's others would go.
void redirect(const dl_phdr_info& info, bool has_one_allocator) {
  const LoadedLibrary library(info);
  const bool is_allocator =
      library.contains(native_hooks.originals.front()) && !library.contains(state.in_libc);
  if (is_allocator || is_linker(library) || library.contains(hook_of(0))) return;
  bool has_bound_call = false, has_foreign_call = false;
  for_each_call(library, [&](const Slot& slot, const Call& call, Address target) {
    const bool is_usual = target == call.original || target == call.hook;
    has_bound_call |= is_usual && call.is_of_allocator;
    has_foreign_call |=
        !is_usual && slot.is_for_calls && call.is_of_allocator && !library.contains(target);
  });
  if (has_foreign_call)
    return refuse(info, "its calls go to another allocator or another profiler");
  if (!has_bound_call && !library.contains(state.in_libc) && library.defines("malloc"))
    return refuse(info, "it has an allocator of its own");
  for_each_call(library, [&](const Slot& slot, const Call& call, Address target) {
    const bool is_unbound =
        slot.is_for_calls && target != call.original && library.contains(target);
    if (is_unbound && call.is_of_allocator && !has_one_allocator && !has_bound_call) {
      state.has_unbound_calls = true;
    } else if ((is_unbound || target == call.original) &&
               !library.replace(slot, target, call.hook)) {
      refuse(info, "its table of calls cannot be made writable");
    }
  });
}

}  // namespace

std::string replacement_allocator() {
  const Dl_info allocator = library_at(::dlsym(RTLD_DEFAULT, "malloc"));
  return allocator.dli_fbase == library_at(in_libc()).dli_fbase
             ? ""
             : std::string(base_name(allocator.dli_fname));
}

void start_redirection(Address in_jvm) {
  // Once, since hooks of an earlier recording may still be running.
  if (!state.in_jvm) {
    const void* replacement = replacement_allocator().empty()
                                  ? nullptr
                                  : library_at(::dlsym(RTLD_DEFAULT, "malloc")).dli_fbase;
    for (std::size_t i = 0; i < hooked_functions.size(); ++i) {
      const void* original = ::dlsym(RTLD_DEFAULT, hooked_functions[i].symbol);
      if (!hooked_functions[i].is_wrapper ||
          (replacement && library_at(original).dli_fbase == replacement))
        native_hooks.originals[i] = Address::of(original);
    }
    state.dlsym = Address::of(reinterpret_cast<void*>(::dlsym));
    state.in_libc = Address::of(in_libc());
    state.in_jvm = in_jvm;
  }
  state.refusal_count = 0;
  state.is_on = true;
  update_redirection(true);
}

void update_redirection(bool again) noexcept {
  std::uint64_t loads = 0, unloads = 0, libraries = 0, allocators = 0;
  for_each_library([&](const dl_phdr_info& info) {
    loads = info.dlpi_adds;
    unloads = info.dlpi_subs;
    if (!state.is_on || (!again && !state.has_unbound_calls && loads == state.loads_seen))
      return false;
    const LoadedLibrary library(info);
    if (!is_linker(library) && library.defines("malloc")) ++allocators;
    ++libraries;
    return true;
  });
  if (libraries == 0) return;
  // A library is listed before it is relocated. dladdr waits for any dlopen that is under way.
  library_at(in_libc());
  std::uint64_t done = 0;
  for_each_library([&](const dl_phdr_info& info) {
    if (done == 0) state.has_unbound_calls = false;
    // Newer libraries come last, but move up by one for each that is unloaded.
    if (!state.is_on || done + (info.dlpi_subs - unloads) >= libraries) return false;
    redirect(info, allocators == 1);
    if (++done == libraries) state.loads_seen = loads;
    return true;
  });
  if (done < libraries) state.loads_seen = 0;
}

void stop_redirection() noexcept {
  if (!state.is_on.exchange(false)) return;
  for_each_library([&](const dl_phdr_info& info) {
    const LoadedLibrary library(info);
    for_each_call(library, [&](const Slot& slot, const Call& call, Address target) {
      if (target == call.hook) library.replace(slot, target, call.original);
    });
    return true;
  });
}

std::vector<std::string> unhooked_libraries() {
  std::vector<std::string> texts;
  for (const auto& text : std::span(state.refusals).first(state.refusal_count))
    texts.push_back(printable(text.data()));
  return texts;
}

}  // namespace jitsight::agent
