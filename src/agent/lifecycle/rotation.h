// Decides when a rotating recording goes on to its next file, and gets that file.
//
// A command makes each file and passes it, since a descriptor of its folder would be a way out of
// the JVM's container. With no command, the agent makes them.
#pragma once

#include <atomic>

#include "agent/core/client.h"
#include "protocol/series.h"
#include "protocol/settings.h"

namespace jitsight::agent {

// For the control thread, except where it says otherwise.
class Rotation {
 public:
  Rotation(const Settings& settings, std::optional<Series> own_series, Nanos origin);

  // When `next_file` is to be called at the latest.
  Nanos due() const { return asked_at_ ? Nanos::max() : due_; }

  // Empty while the present file is to go on. Throws if there can be no next.
  Fd next_file(const Client& client);

  // Takes the command's answer. Throws if it is a refusal.
  void receive(Message message);

  // For the drain thread, after a flush. True if the file should end before its time.
  bool look_at(int file);

  // Then samples wait in the ring for the next file. For any thread.
  bool is_full() const { return size_ >= file_limit_; }
  std::uint64_t file_limit() const { return file_limit_; }

  // The recording has gone on to the file that `next_file` gave.
  void rotated();

  void close();
  bool has_ended_early() const { return has_ended_early_; }

 private:
  const Nanos period_, shortest_file_;
  const std::uint64_t file_limit_;
  std::optional<Series> own_series_;
  Nanos due_, began_;
  std::optional<Nanos> asked_at_;
  std::uint64_t files_ = 1;
  Fd received_;
  std::atomic<std::uint64_t> size_ = 0;
  std::atomic<bool> is_deleted_ = false, has_ended_early_ = false;
};

}  // namespace jitsight::agent
