// The command's side of the conversation with one agent (protocol/channel.h).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/output_file.h"
#include "protocol/channel.h"
#include "protocol/series.h"
#include "protocol/settings.h"

namespace jitsight::control {

enum class Stage : std::uint8_t {
  starting,
  running,
  finished,
  refused,  // It never started, and there is no file.
  failed,   // The agent gave up. The file holds what came before.
  cut,      // The JVM went away, or fell silent, before the file was finished.
};

struct Recording {
  bool has_file() const { return stage != Stage::starting && stage != Stage::refused; }
  bool is_over() const { return stage != Stage::starting && stage != Stage::running; }

  int pid = 0;
  std::string main{}, path{};
  std::uint64_t files = 0;  // Under rotation, where `path` has * for their times. Otherwise 0.
  std::string old{};        // Where the file that it has replaced is now.
  std::string spared{};     // The file that it has not replaced after all, because it is a failure.
  bool is_failure = false;
  Stage stage = Stage::starting;
  std::uint64_t samples = 0, lost = 0;
  std::string problem{};  // Why it was refused, failed or was cut.
};

class Observer {
 public:
  virtual void notice(std::string_view text) = 0;
  virtual void changed(const Recording& recording) = 0;

  // This process is about to be suspended, and the shell takes the terminal.
  virtual void suspending() = 0;

 protected:
  ~Observer() = default;
};

// Throws unless the files that the settings ask for can be made. Changes nothing.
void check_output(const Settings& settings, int pid);

class Recorder {
 public:
  // The file is named and created only once the agent is ready.
  Recorder(Channel channel, Settings settings, std::function<std::string()> choose_path,
           Observer& observer);

  const Recording& recording() const { return recording_; }
  int fd() const { return channel_ ? channel_->fd() : -1; }

  // Handles one message, or the end of the channel. Call it when `fd` is readable.
  void receive();

  // Each returns when the recording is at least that far, or the agent has been given up on.
  void await_start();
  void await_end();

  void request_stop();

  // Last of all: decides whether the recording takes the place of the earlier one.
  void settle(bool command_has_failed);

 private:
  void await(bool (Recording::*reached)() const);
  void handle(const Message& message);
  void start();
  void pass_next_file(std::string_view files_so_far);
  void end(Stage stage, std::string problem);

  std::optional<Channel> channel_;
  Settings settings_;
  std::function<std::string()> choose_path_;
  Observer& observer_;
  std::optional<OutputFile> file_;
  std::optional<Series> series_;
  Recording recording_;
  Nanos started_at_{}, ended_at_{};
  int notices_ = 0;
};

}  // namespace jitsight::control
