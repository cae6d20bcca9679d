// A library that spends 0.3 s of CPU time, when it is loaded, in a function whose name is SPIN.
#include <ctime>

extern "C" [[gnu::noinline]] void SPIN() {
  const auto milliseconds = [] {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  };
  for (const auto end = milliseconds() + 300; milliseconds() < end;) {
    for (int i = 0; i < 100'000; ++i) asm volatile("");
  }
}

extern "C" [[gnu::visibility("default")]] int JNI_OnLoad(void*, void*) {
  constexpr int jni_version_1_6 = 0x10006;
  SPIN();
  return jni_version_1_6;
}
