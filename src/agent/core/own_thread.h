#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/time.h"

namespace jitsight::agent {

// They are never sampled. The application may give its threads any name, so ours are told by id.
bool is_own_thread(int tid);

// Lists the calling thread as the agent's own, from construction on.
class OwnThreadEntry {
 public:
  OwnThreadEntry();
  OwnThreadEntry(const OwnThreadEntry&) = delete;
  ~OwnThreadEntry();

  // Call `expect` before the thread is started. Until it has its entry, `is_own_thread` waits.
  static void expect();
  static void cancel();
};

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
  OwnThreadEntry::expect();
  try {
    return std::thread([name, body = std::move(body)]() mutable {
      const OwnThreadEntry entry;
      ::pthread_setname_np(::pthread_self(), name);
      body();
    });
  } catch (...) {
    OwnThreadEntry::cancel();
    throw;
  }
}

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
