// What a file says of itself: the process, the events, the notices, and the totals since it began.
#pragma once

#include <functional>

#include "recording/writer.h"

namespace jitsight::agent {

class FileSummary {
 public:
  explicit FileSummary(recording::Writer& writer) : writer_(writer) {}

  void describe(recording::Process process);
  void add_event(Event event, const recording::EventStatus& status);
  const std::string* name_of(Event event) const;  // Null if it is not recorded.

  // Writes the events that it changes. Their figures count from the start of the recording.
  void update_events(const std::function<void(Event, recording::EventStatus&)>& update);

  // False if there has been one with that code.
  bool add_notice(recording::Notice notice);

  // `totals` count from the start of the recording.
  void write_totals(const recording::Progress& totals);

  // For a new file, which starts where the last totals end.
  void write_again(Nanos started_at);

 private:
  struct Recorded {
    Event event;
    recording::EventStatus total, before;  // Now, and when this file began.
  };

  void write(const Recorded& recorded);

  recording::Writer& writer_;
  recording::Process process_;
  std::vector<Recorded> events_;
  std::vector<recording::Notice> notices_;
  recording::Progress totals_, before_;
};

}  // namespace jitsight::agent
