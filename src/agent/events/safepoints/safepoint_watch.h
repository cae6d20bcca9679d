// JVMTI tells of no safepoint but a collection's. HotSpot keeps the times of the latest one in
// variables, so they are read at every sample, tick and collection. Safe in a signal handler.
#pragma once

#include <atomic>
#include <optional>

#include "agent/signal/ring.h"
#include "base/memory.h"

namespace jitsight::sampling {

// HotSpot: SafepointTracing in share/runtime/safepoint.cpp, and before that RuntimeService in
// share/services/runtimeService.cpp.
struct SafepointVariables {
  bool has_tracing() const { return bool(reached); }

  Address counter;  // Goes up by two for each, and is odd while the threads stand.
  Address start, end;

  Address reached, time_since_last, type, names;

  Nanos clock_origin{};
  Address total_time_to_reach, current_operation;
};

class SafepointWatch {
 public:
  SafepointWatch(const SafepointVariables& variables, Ring& ring) noexcept;

  bool has_news() const noexcept;
  bool is_under_way() const noexcept { return is_under_way_; }

  // Sends each safepoint once it is over. For any thread.
  void look(const Memory& memory) noexcept;

 private:
  // A time is 0 until it has come.
  struct Reading {
    std::uint32_t number = 0;
    Nanos start{}, reached{}, end{}, last_end{}, read_at{};
    Address operation{};
    bool is_rough = false;
  };

  Nanos latest_start() const;
  std::optional<Reading> read(const Memory& memory);
  void add_time_to_reach(Reading& reading, Nanos total, bool stands);
  void send(const Reading& reading);

  const SafepointVariables variables_;
  Ring& ring_;
  std::atomic<bool> is_looking_ = false, is_under_way_ = false;
  std::atomic<Nanos> sent_start_{};
  Reading open_;
  std::uint32_t sent_number_;

  // `total_time_to_reach` as it was before the safepoint of that number.
  Nanos total_before_{};
  std::uint32_t total_is_for_;
};

}  // namespace jitsight::sampling
