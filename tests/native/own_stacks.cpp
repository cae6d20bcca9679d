// A library with coroutines on small stacks and an alternate stack for signals, as Go has. When it
// is loaded, it computes on such stacks for a while. It ends the process if a signal writes to
// them.
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>

namespace {

constexpr int status_of_damage = 98;
constexpr std::size_t page = 4096, frame_bytes = 512;
constexpr char paint = 0x5a;

// With a page under it that faults.
void use_for_signals(std::size_t bytes) {
  auto* pages = static_cast<char*>(
      ::mmap(nullptr, page + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const stack_t stack{.ss_sp = pages + page, .ss_flags = 0, .ss_size = bytes};
  if (::mprotect(pages, page, PROT_NONE) != 0 || ::sigaltstack(&stack, nullptr) != 0) ::_exit(1);
}

long cpu_milliseconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

void coroutine_work() {
  static volatile int last = 0;
  for (int i = 0; i < 10'000'000; ++i) last = last ^ i;
}

void run_coroutines(long milliseconds) {
  static std::array<char, 8 * page> stack;
  stack.fill(paint);
  for (const long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;) {
    static ucontext_t caller, coroutine;
    ::getcontext(&coroutine);
    coroutine.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    coroutine.uc_link = &caller;
    ::makecontext(&coroutine, coroutine_work, 0);
    ::swapcontext(&caller, &coroutine);
  }
  if (!std::all_of(stack.begin(), stack.end() - frame_bytes, [](char c) { return c == paint; })) {
    ::_exit(status_of_damage);
  }
}

// The first two have little or no room beside what the kernel saves. The thread keeps the last.
[[gnu::constructor]] void run() {
  const std::size_t kernel_frame = (::sysconf(_SC_MINSIGSTKSZ) + 63) / 64 * 64;
  for (const std::size_t room : {std::size_t{512}, page, 8 * page}) {
    use_for_signals(kernel_frame + room);
    run_coroutines(100);
  }
}

}  // namespace
