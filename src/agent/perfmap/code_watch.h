// Finds new code by comparing the code cache with the last look at it.
//
// JVMTI's CompiledMethodLoad would tell the same, but it makes the JVM describe every method and
// keep an id for it for good, it comes after the code has begun to run, and it has crashed JVMs
// (JDK-8173361). Looking asks nothing of the JVM, and brackets the time at which code appeared.
#pragma once

#include <functional>
#include <mutex>

#include "agent/jvm/jvm.h"
#include "agent/perfmap/code_reader.h"

namespace jitsight::agent {

class CodeWatch {
 public:
  using Use = std::function<void(const perfbridge::Code&)>;

  CodeWatch(Jvm& jvm, perfbridge::Detail detail);

  // Notes which blobs have come and gone.
  void look();

  // Passes on each new blob. One that may still be half built is read when it is `settled` old. A
  // method may be gone by then, so it is passed on at once, and again if it has changed.
  void report(Nanos settled, const Use& use);

  // A stub may be added to a blob that is already there. Any thread may call this.
  void stub_generated(AddressRange code);

 private:
  enum class State : std::uint8_t { fresh, provisional, reported, ignored };
  struct Known {
    Address header;
    Nanos absent_at, seen_at;
    std::uint32_t identity;
    bool is_method;
    State state = State::fresh;
    std::uint32_t digest = 0;  // Of what was passed on.
  };

  void compare(const Memory& memory, Nanos time);
  bool is_unchanged(const Memory& memory, const Known& known) const;
  std::optional<perfbridge::Code> read(const Memory& memory, Known& known, bool is_settled);
  std::optional<perfbridge::Code> read_method(const Memory& memory, const hotspot::Blob& blob,
                                              Known& known, bool is_settled);
  void report_blobs(Nanos settled, const Use& use);
  void report_stubs(const Use& use);

  const hotspot::Vm& vm_;
  const StubNames& stub_names_;
  const hotspot::CodeList list_;
  CodeReader reader_;
  std::vector<Address> headers_;
  std::vector<Known> known_, next_known_;  // By address.
  Nanos last_look_{};
  std::vector<AddressRange> stubs_;  // Those from before the last look, still to be reported.

  std::mutex mutex_;
  std::vector<AddressRange> new_stubs_;
};

}  // namespace jitsight::agent
