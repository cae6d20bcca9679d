#include "agent/core/own_thread.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <condition_variable>
#include <map>
#include <mutex>

namespace jitsight::agent {
namespace {

struct OwnThreads {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<int, Nanos> listed_until;  // By tid.
  int starting = 0;
};

// Never destroyed: the agent's threads may run while the process exits.
OwnThreads& own_threads() {
  static OwnThreads& threads = *new OwnThreads;
  return threads;
}

void list_this_thread(Nanos until) {
  OwnThreads& threads = own_threads();
  const std::lock_guard lock(threads.mutex);
  std::erase_if(threads.listed_until,
                [time = now()](const auto& entry) { return entry.second < time; });
  threads.listed_until[int(::syscall(SYS_gettid))] = until;
}

}  // namespace

bool is_own_thread(int tid) {
  OwnThreads& threads = own_threads();
  std::unique_lock lock(threads.mutex);
  threads.changed.wait(lock, [&] { return threads.starting == 0; });
  const auto found = threads.listed_until.find(tid);
  return found != threads.listed_until.end() && now() <= found->second;
}

OwnThreadEntry::OwnThreadEntry() {
  list_this_thread(Nanos::max());
  cancel();
}

// The thread outlives this by a moment. Later its id may be given to another.
OwnThreadEntry::~OwnThreadEntry() { list_this_thread(now() + std::chrono::seconds(1)); }

void OwnThreadEntry::expect() {
  const std::lock_guard lock(own_threads().mutex);
  ++own_threads().starting;
}

void OwnThreadEntry::cancel() {
  const std::lock_guard lock(own_threads().mutex);
  --own_threads().starting;
  own_threads().changed.notify_all();
}

}  // namespace jitsight::agent
