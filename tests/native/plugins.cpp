// The native half of Faults.java. With PLUGIN, it is a library that has one function of that name.
#include <dlfcn.h>

#include <ctime>

namespace {

volatile long sink;

[[gnu::always_inline]] inline void count() {
  for (int i = 0; i < 200'000; ++i) sink = sink + 1;
}

}  // namespace

#ifdef PLUGIN
extern "C" [[gnu::visibility("default")]] void PLUGIN() { count(); }
#else
namespace {

// Of the thread's CPU time, so that a busy machine leaves the shares alone.
long millis() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

[[gnu::noinline]] void inner_static() { count(); }

void use(const char* path, const char* name, int length) {
  void* const library = dlopen(path, RTLD_NOW);
  const auto function = reinterpret_cast<void (*)()>(dlsym(library, name));
  for (const long end = millis() + length; millis() < end;) function();
  dlclose(library);
}

}  // namespace

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): JNI chooses the names.
[[gnu::visibility("default")]] void Java_Faults_work(void*, void*, int length) {
  for (const long end = millis() + length; millis() < end;) inner_static();
}

[[gnu::visibility("default")]] void Java_Faults_swapLibraries(void*, void*, int length) {
  use("./libonly_in_a.so", "only_in_a", length);
  use("./libonly_in_b.so", "only_in_b", length);
}
// NOLINTEND(readability-identifier-naming)
}
#endif
