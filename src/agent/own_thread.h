#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/time.h"

namespace jitsight::agent {

// The start of the name of each of the agent's threads. They are never sampled.
constexpr std::string_view own_thread_prefix = "jitsight";

// Starts a thread that takes none of the signals that are meant for the application.
template <typename Body>
std::thread start_own_thread(const char* name, Body body) {
  struct BlockSignals {
    BlockSignals() {
      sigset_t blocked;
      ::sigfillset(&blocked);
      for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
        ::sigdelset(&blocked, fault);
      ::pthread_sigmask(SIG_BLOCK, &blocked, &before);
    }
    ~BlockSignals() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before;
  } const while_starting;
  std::thread thread(std::move(body));
  ::pthread_setname_np(thread.native_handle(), name);
  return thread;
}

// Commands tell what a JVM is doing by these names. A thread outlives its job by a moment, and must
// not pass for it once the end is announced.
inline void name_own_thread_done() { ::pthread_setname_np(::pthread_self(), "jitsight done"); }

// Adds the CPU time of the calling thread to a total, from construction on.
class CpuMeter {
 public:
  explicit CpuMeter(std::atomic<std::int64_t>& total_nanos) : total_nanos_(total_nanos) {}
  CpuMeter(const CpuMeter&) = delete;
  ~CpuMeter() { update(); }

  void update() {
    const Nanos used = read_clock(CLOCK_THREAD_CPUTIME_ID);
    total_nanos_ += (used - counted_).count();
    counted_ = used;
  }

 private:
  std::atomic<std::int64_t>& total_nanos_;
  Nanos counted_ = read_clock(CLOCK_THREAD_CPUTIME_ID);
};

}  // namespace jitsight::agent
