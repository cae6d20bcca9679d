#include "agent/signal/fault_guard.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <csignal>

#include "agent/signal/guarded_memory.h"
#include "base/file.h"

namespace jitsight::sampling {
namespace {

constexpr std::size_t page_bytes = 4096;
volatile int faults_of_jvm = 0, faults_of_library = 0;
struct sigaction before_library;

// As HotSpot does, it removes the cause and lets the instruction run again.
void jvm_handler(int, siginfo_t* info, void*) {
  faults_of_jvm = faults_of_jvm + 1;
  ::mprotect(info->si_addr, page_bytes, PROT_READ);
}

void library_handler(int signal, siginfo_t* info, void* context) {
  faults_of_library = faults_of_library + 1;
  before_library.sa_sigaction(signal, info, context);
}

struct sigaction install(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {
  }, earlier{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(signal, &action, &earlier);
  return earlier;
}

// The guard is installed once in a process, so this is one test.
TEST(FaultGuard, ClaimsOnlyItsOwnFaultsAndNoticesALaterHandler) {
  const Pages page(page_bytes);
  const auto protect = [&] { ASSERT_EQ(::mprotect(page.as<char>(), page_bytes, PROT_NONE), 0); };
  const auto segv = install(SIGSEGV, jvm_handler), bus = install(SIGBUS, jvm_handler);
  install_fault_guard();
  EXPECT_TRUE(fault_guard_is_first());

  protect();
  EXPECT_FALSE(GuardedMemory().address_at(Address::of(page.as<char>())));
  EXPECT_EQ(faults_of_jvm, 0);
  EXPECT_EQ(*page.as<volatile char>(), 0);
  EXPECT_EQ(faults_of_jvm, 1);

  before_library = install(SIGSEGV, library_handler);
  install_fault_guard();  // As the next recording would.
  EXPECT_FALSE(fault_guard_is_first());
  protect();
  EXPECT_EQ(*page.as<volatile char>(), 0);
  EXPECT_EQ(faults_of_library, 1);
  EXPECT_EQ(faults_of_jvm, 2);

  ::sigaction(SIGSEGV, &segv, nullptr);
  ::sigaction(SIGBUS, &bus, nullptr);
}

}  // namespace
}  // namespace jitsight::sampling
