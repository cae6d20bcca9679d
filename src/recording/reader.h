#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "recording/accesses.h"
#include "recording/code.h"
#include "recording/records.h"

namespace jitsight::recording {

struct EventContents {
  EventStatus status;
  std::vector<Sample> samples;
  std::vector<Verdict> verdicts{};
  std::vector<Access> accesses{};
};

// All that the whole chunks of a file hold. After damage, ids may refer to records that are
// missing.
struct Contents {
  Process process;
  Progress progress;
  std::vector<EventContents> events;
  std::vector<Thread> threads;
  std::vector<Method> methods;
  std::vector<MethodState> method_states;
  std::vector<Package> packages;
  std::vector<Library> libraries;
  std::vector<Symbol> symbols;
  std::vector<Place> places;
  std::vector<Stack> stacks;
  std::vector<Hold> holds, lock_holds;
  std::vector<Member> members;
  std::vector<Span> spans;
  std::vector<Body> bodies;
  std::vector<Code> codes;
  std::vector<TracedMethod> traced_methods;
  std::vector<Calls> calls;
  std::vector<Pause> pauses;
  std::vector<Safepoint> safepoints;
  std::vector<MemoryUse> memory;
  Nanos snapshot_time{};  // Of the last.
  std::vector<Notice> notices;

  std::size_t whole_chunks = 0;
  std::size_t skipped_bytes = 0;  // Cut off or damaged.
};

// Throws if the bytes are no recording, or one of a later version. `name` is for the message.
Contents parse(std::string_view bytes, const std::string& name);

// From the first eight bytes of a file, or all of a shorter one.
bool starts_like_recording(std::string_view start);

// `start` has been read from `fd` already.
Contents read(int fd, std::string start, const std::string& path);

}  // namespace jitsight::recording
