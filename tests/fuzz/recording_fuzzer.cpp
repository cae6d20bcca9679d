// An input is a recording, so `jitsight report` takes what this finds. Its pid chooses the command.
#include "base/error.h"
#include "mutate_recording.h"
#include "profile/load.h"
#include "use_profile.h"

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

extern "C" [[gnu::visibility("default")]] std::size_t LLVMFuzzerCustomMutator(char* data,
                                                                              std::size_t size,
                                                                              std::size_t room,
                                                                              unsigned seed) {
  if (seed % 32 == 0) return LLVMFuzzerMutate(data, size, room);
  return jitsight::fuzzing::mutate_recording({data, size}, seed).copy(data, room);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace jitsight;
  try {
    recording::Contents contents = recording::parse({data, size}, "input");
    const std::uint32_t choices = contents.process.pid;
    fuzzing::use_profile(profile::from_recording(std::move(contents), "input"), choices);
  } catch (const Error&) {
    // A refusal with a message is a right answer.
  }
  return 0;
}
