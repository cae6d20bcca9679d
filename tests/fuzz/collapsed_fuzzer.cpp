// An input is a file of collapsed stacks. Its checksum chooses the command.
#include <array>

#include "base/error.h"
#include "base/file.h"
#include "import/collapsed.h"
#include "recording/fields.h"
#include "use_profile.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace jitsight;
  constexpr std::array events = {"cpu", "wall", "alloc", "lock"};
  static const Fd nothing_more = open_to_read("/dev/null");
  const std::uint32_t choices = recording::checksum({data, size});
  try {
    fuzzing::use_profile(import::read_collapsed(nothing_more.get(), {data, size}, "input",
                                                events[choices % events.size()]),
                         choices / events.size());
  } catch (const Error&) {
    // A refusal with a message is a right answer.
  }
  return 0;
}
