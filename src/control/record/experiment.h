// The command's side of `jitsight verify` (protocol/channel.h). The agent undoes its changes when
// this ends, and also if this process is killed.
#pragma once

#include <string>
#include <vector>

#include "control/process/process.h"
#include "control/process/signals.h"
#include "control/record/recorder.h"

namespace jitsight::control {

// As the JVM spells them.
struct LoadedMethod {
  std::string holder, name, descriptor;
};

// Thrown on Ctrl-C and the like.
struct Interrupted {};

class Experiment {
 public:
  // `longest_pause` is the most time between two steps. After it, the agent restores the JVM.
  Experiment(const Process& process, Nanos longest_pause, Observer& observer);

  std::vector<LoadedMethod> loaded_methods();

  // Has all code compiled again, if it has coarse records or the JVM has not noted what it inlined.
  void prepare();

  // Returns when the code that inlined them, or their overloads, has been compiled again.
  void uninline(const std::vector<LoadedMethod>& methods);

  void restore();

 private:
  void order(MessageType kind, const Fd& file = {});
  void await(MessageType answer);

  const int pid_;
  const Nanos longest_pause_;
  Observer& observer_;
  std::optional<Signals> signals_;
  std::optional<Channel> channel_;
};

}  // namespace jitsight::control
