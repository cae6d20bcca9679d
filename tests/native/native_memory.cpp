// The native methods of NativeMemory.java. It is built to be bound at once, and lazily.
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

namespace {

void* volatile kept = nullptr;

void* touched(void* block, std::size_t bytes) {
  kept = std::memset(block, 1, bytes);
  return kept;
}

char* map(std::size_t bytes, int access, void* at = nullptr) {
  return static_cast<char*>(
      ::mmap(at, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0));
}

void allocate_and_free(int = 0) { std::free(touched(std::malloc(1 << 20), 1)); }

void* in_small_thread(void*) {
  // As much as would leave no room for a walk.
  touched(__builtin_alloca(5000), 5000);
  allocate_and_free();
  return nullptr;
}

void in_handler(std::size_t stack_bytes) {
  constexpr std::size_t guard = 4096;
  char* pages = map(guard + stack_bytes, PROT_READ | PROT_WRITE);
  ::mprotect(pages, guard, PROT_NONE);
  const stack_t stack{pages + guard, 0, stack_bytes}, none{nullptr, SS_DISABLE, 0};
  struct sigaction action {};
  action.sa_handler = allocate_and_free;
  action.sa_flags = SA_ONSTACK;
  ::sigfillset(&action.sa_mask);
  ::sigaltstack(&stack, nullptr);
  ::sigaction(SIGWINCH, &action, nullptr);
  ::raise(SIGWINCH);
  ::sigaltstack(&none, nullptr);
  ::munmap(pages, guard + stack_bytes);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, clang-analyzer-*): JNI's names, and leaks on purpose.
extern "C" {

JNIEXPORT jlong JNICALL Java_NativeMemory_malloc(JNIEnv*, jclass, jint bytes) {
  return reinterpret_cast<jlong>(touched(std::malloc(bytes), bytes));
}

JNIEXPORT void JNICALL Java_NativeMemory_free(JNIEnv*, jclass, jlong block) {
  std::free(reinterpret_cast<void*>(block));
}

JNIEXPORT void JNICALL Java_NativeMemory_churn(JNIEnv*, jclass, jint bytes, jlong times) {
  for (jlong i = 0; i < times; ++i) {
    kept = std::malloc(bytes);
    std::free(kept);
  }
}

// Each leaves `bytes` allocated, but for the last few, which leave nothing.
JNIEXPORT void JNICALL Java_NativeMemory_call(JNIEnv* jni, jclass, jstring name, jint size) {
  const char* letters = jni->GetStringUTFChars(name, nullptr);
  const std::string_view way = letters;
  const std::size_t bytes = size;
  constexpr int usable = PROT_READ | PROT_WRITE;
  void* block = nullptr;
  if (way == "calloc") touched(std::calloc(bytes / 8, 8), bytes);
  if (way == "realloc") touched(std::realloc(touched(std::malloc(bytes / 2), 1), bytes), bytes);
  if (way == "failed-realloc")
    kept = std::realloc(touched(std::malloc(bytes), 1), (bytes | std::size_t{1} << 60));
  if (way == "posix_memalign" && ::posix_memalign(&block, 64, bytes) == 0) touched(block, bytes);
  if (way == "aligned_alloc") touched(std::aligned_alloc(64, bytes), bytes);
  if (way == "new") touched(new char[bytes], bytes);
  if (way == "mmap") touched(map(bytes, usable), bytes);
  if (way == "munmap") ::munmap(map(3 * bytes, usable) + bytes / 2, 2 * bytes);
  if (way == "mremap") kept = ::mremap(map(bytes / 2, usable), bytes / 2, bytes, MREMAP_MAYMOVE);
  if (way == "commit") map(bytes, usable, map(8 * bytes, PROT_NONE));
  if (way == "reserve") map(bytes, PROT_NONE);
  if (way == "uncommit") map(bytes, PROT_NONE, map(bytes, usable));
  if (way == "delete") delete[] static_cast<char*>(touched(new char[bytes], bytes));
  if (way == "file") {
    const int file = ::memfd_create("file", 0);
    kept = ::mremap(::mmap(nullptr, bytes / 2, PROT_READ, MAP_SHARED, file, 0), bytes / 2, bytes,
                    MREMAP_MAYMOVE);
    ::close(file);
  }
  jni->ReleaseStringUTFChars(name, letters);
}

// Whether all came out as it does with no profiler.
JNIEXPORT jboolean JNICALL Java_NativeMemory_inOddPlaces(JNIEnv*, jclass) {
  in_handler(::sysconf(_SC_MINSIGSTKSZ) + 4096);
  in_handler(64 << 10);
  pthread_attr_t small;
  pthread_t thread{};
  ::pthread_attr_init(&small);
  ::pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
  if (::pthread_create(&thread, &small, in_small_thread, nullptr) == 0)
    ::pthread_join(thread, nullptr);

  const pid_t child = ::fork();
  if (child == 0) {
    for (int i = 0; i < 100; ++i) allocate_and_free();
    ::_exit(7);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  errno = EDOM;
  allocate_and_free();
  const bool kept_errno = errno == EDOM;
  try {
    kept = new char[(std::size_t{1} << 60) + status];
  } catch (const std::bad_alloc&) {
    return kept_errno && WEXITSTATUS(status) == 7 && WIFEXITED(status);
  }
  return false;
}

// As an agent, it loads, calls and unloads the library at `path` for as long as the JVM runs.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM*, char* path, void*) {
  static std::atomic<bool> is_over = false;
  static pthread_t reloader{};
  const auto reload = [](void* file) -> void* {
    for (; !is_over; ::usleep(500)) {
      void* library = ::dlopen(static_cast<char*>(file), RTLD_LAZY);
      if (!library) std::abort();
      reinterpret_cast<decltype(&Java_NativeMemory_churn)>(
          ::dlsym(library, "Java_NativeMemory_churn"))(nullptr, nullptr, 100'000, 10);
      ::usleep(500);
      ::dlclose(library);
    }
    return nullptr;
  };
  ::pthread_create(&reloader, nullptr, reload, ::strdup(path));
  std::atexit([] {
    is_over = true;
    ::pthread_join(reloader, nullptr);
  });
  return JNI_OK;
}

#ifdef TAKES_ADDRESSES  // Which has the linker bind these two at once.
// Whether the addresses that this library has for them are the dynamic linker's.
JNIEXPORT jboolean JNICALL Java_NativeMemory_callsAreDirect(JNIEnv*, jclass) {
  return reinterpret_cast<void*>(&std::malloc) == ::dlsym(RTLD_DEFAULT, "malloc") &&
         reinterpret_cast<void*>(&::munmap) == ::dlsym(RTLD_DEFAULT, "munmap");
}
#endif

[[gnu::constructor]] static void on_load() { allocate_and_free(); }
}
// NOLINTEND(readability-identifier-naming, clang-analyzer-*)
