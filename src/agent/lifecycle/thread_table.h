// Which threads there are, what they are called, and their clocks. Any thread may call any method.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "agent/events/lock/open_lock_waits.h"
#include "agent/events/timers/tickers.h"
#include "agent/events/wall/holders.h"
#include "agent/events/wall/wall_clock.h"
#include "agent/jvm/jvm.h"
#include "recording/records.h"

namespace jitsight::agent {

class ThreadTable {
 public:
  ThreadTable(sampling::Sampler& sampler, sampling::Tickers& tickers,
              std::optional<Nanos> wall_interval);

  // `is_current` says that the thread itself calls. Takes over the thread's reference.
  void add_java_thread(JavaThread thread, bool is_current);
  void remove_current_thread();

  // Finds the threads that JVMTI does not announce: the collector's, the compilers', native ones.
  void scan();

  // Where samples cannot read the names of Java threads themselves, reads those of the threads that
  // were sampled since the last call. Returns whether any had changed.
  bool refresh_java_names(const Jvm& jvm, JNIEnv& jni);

  // A sample has found the thread renamed.
  void note_name(sampling::ThreadNameMessage message, std::string_view name);

  void tick_wall(std::uint32_t count);

  // See OpenLockWaits.
  void start_lock_waits();
  void look_at_lock_waits(bool ends_file);

  // No handler may be running. Nothing is added afterwards.
  void close();

  // Sends the wall ticks that sleeping threads have gathered.
  void settle_wall();

  // For a new file: every thread's name counts as new.
  void name_all_again();

  std::vector<recording::Thread> take_new_names();
  std::uint64_t names_left_out() const { return names_left_out_; }
  std::size_t unsampled_threads() const { return unsampled_; }

 private:
  struct Entry {
    sampling::SlotIndex slot;
    ThreadId id{};  // That of `name`. The slot may have a newer one.
    std::string name;
    jthread object = nullptr;
    Nanos name_due{};
  };
  using Entries = std::unordered_map<int, Entry>;

  void add(JavaThread thread);
  Entries::iterator remove(Entries::iterator entry);
  void rename(int tid, Entry& entry, std::string name);
  void announce(int tid, const Entry& entry);
  void match_with_kernel();
  void take_back_watches(sampling::ThreadSlot& slot, Nanos unused_since);
  void poll(int tid, Entry& entry, Nanos time);

  sampling::Sampler& sampler_;
  sampling::Tickers& tickers_;
  std::unique_ptr<sampling::WallClock> wall_;
  std::optional<sampling::Holders> holders_;  // For the wall thread alone.
  sampling::OpenLockWaits lock_waits_{sampler_};
  const std::string process_name_;

  std::mutex mutex_;
  Entries entries_;
  std::vector<sampling::SlotIndex> free_slots_;
  std::vector<recording::Thread> new_names_;
  std::vector<jthread> unused_references_;  // Freed by the one thread that uses them unlocked.
  Nanos full_scan_due_{};
  std::atomic<std::size_t> unsampled_ = 0, names_left_out_ = 0;
  bool closed_ = false;
};

}  // namespace jitsight::agent
