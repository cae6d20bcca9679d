#include "agent/perfmap/code_watch.h"

#include <utility>

#include "agent/jvm/safe_memory.h"
#include "base/id_map.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

// The compilers assemble code in these, and copy it out before it runs.
bool is_scratch_buffer(std::string_view name) {
  return name.starts_with("Compile::") || contains(name, "temporary CodeBuffer") ||
         contains(name, "Temp Buffer") || name == "adapters";
}

// Not of the bytes, which the JVM goes on patching. It writes them before the debug info.
std::uint32_t digest_of(const perfbridge::Code& code) {
  std::uint64_t digest = code.stretches.size();
  for (const perfbridge::Frame& frame : code.frames) digest = scatter(digest + frame.line + 1);
  for (const perfbridge::Method& method : code.methods) {
    digest = scatter(digest + std::hash<std::string>()(method.holder + method.name));
  }
  return digest >> 32;
}

}  // namespace

CodeWatch::CodeWatch(Jvm& jvm, perfbridge::Detail detail)
    : vm_(jvm.vm()),
      stub_names_(jvm.stub_names()),
      list_(vm_, jvm.structs()),
      reader_(vm_, list_, detail) {
  stub_names_.for_each([&](const StubNames::Stub& stub) { stubs_.push_back(stub.code); });
}

void CodeWatch::stub_generated(AddressRange code) {
  const std::lock_guard lock(mutex_);
  new_stubs_.push_back(code);
}

bool CodeWatch::is_unchanged(const Memory& memory, const Known& known) const {
  return hotspot::blob_identity(memory, vm_, known.header, known.is_method) == known.identity;
}

void CodeWatch::look() {
  {
    const std::lock_guard lock(mutex_);
    stubs_.insert(stubs_.end(), new_stubs_.begin(), new_stubs_.end());
    new_stubs_.clear();
  }
  const Nanos time = now();
  with_safe_memory([&](const Memory& memory) { compare(memory, time); });
  last_look_ = time;
}

void CodeWatch::compare(const Memory& memory, Nanos time) {
  constexpr std::size_t ahead = 16;
  list_.list_headers(memory, headers_);
  next_known_.clear();
  auto old = known_.begin();
  for (std::size_t i = 0; i < headers_.size(); ++i) {
    if (i + ahead < headers_.size()) list_.prefetch(headers_[i + ahead]);
    const Address header = headers_[i];
    while (old != known_.end() && old->header < header) ++old;
    if (old != known_.end() && old->header == header && is_unchanged(memory, *old)) {
      next_known_.push_back(*old);
      continue;
    }
    if (!hotspot::blob_identity(memory, vm_, header, false)) continue;
    const auto blob = list_.blob_at(memory, header);
    const auto identity =
        blob ? hotspot::blob_identity(memory, vm_, header, blob->is_method()) : std::nullopt;
    // A block that has just been given out still holds the header of its last blob.
    if (!identity || (i + 1 < headers_.size() && blob->code.end > headers_[i + 1])) continue;
    next_known_.push_back({header, last_look_, time, *identity, blob->is_method()});
  }
  known_.swap(next_known_);
}

std::optional<perfbridge::Code> CodeWatch::read(const Memory& memory, Known& known,
                                                bool is_settled) {
  const auto blob = list_.blob_at(memory, known.header);
  if (blob && blob->is_method()) return read_method(memory, *blob, known, is_settled);
  if (!blob || !is_settled) return std::nullopt;
  std::string name = hotspot::read_text(memory, blob->name);
  auto code = is_scratch_buffer(name) ? std::nullopt
                                      : reader_.read_stub(memory, blob->code, std::move(name));
  known.state = code ? State::reported : State::ignored;
  return code;
}

std::optional<perfbridge::Code> CodeWatch::read_method(const Memory& memory,
                                                       const hotspot::Blob& blob, Known& known,
                                                       bool is_settled) {
  const bool is_complete = is_settled || list_.is_entry_of_method(memory, blob);
  const bool is_first_time = known.state == State::fresh;
  auto code = reader_.read_method(memory, blob);
  if (!code && is_first_time && is_settled && known.absent_at != 0ns) {
    // It may have run, and its samples must not get the name of the code that was here before.
    code = reader_.read_stub(memory, blob.code, "[short-lived method]");
  }
  if (is_complete || code) known.state = is_complete ? State::reported : State::provisional;
  if (!code) return std::nullopt;
  const std::uint32_t earlier = std::exchange(known.digest, digest_of(*code));
  if (is_first_time) return code;
  known.absent_at += 1ns;
  return earlier == known.digest ? std::nullopt : code;
}

void CodeWatch::report(Nanos settled, const Use& use) {
  report_blobs(settled, use);
  report_stubs(use);
}

void CodeWatch::report_blobs(Nanos settled, const Use& use) {
  // In batches, because getting a Memory takes system calls. The check needs one of its own.
  constexpr std::size_t batch_size = 32;
  std::vector<std::pair<Known*, perfbridge::Code>> batch;
  for (auto next = known_.begin(); next != known_.end(); batch.clear()) {
    with_safe_memory([&](const Memory& memory) {
      for (; next != known_.end() && batch.size() < batch_size; ++next) {
        const bool is_settled = last_look_ - next->seen_at >= settled;
        if (next->state != State::fresh && !(next->state == State::provisional && is_settled)) {
          continue;
        }
        auto code = read(memory, *next, is_settled);
        if (code) batch.emplace_back(&*next, std::move(*code));
      }
    });
    if (batch.empty()) break;
    with_safe_memory([&](const Memory& memory) {
      std::erase_if(batch, [&](const auto& read) { return !is_unchanged(memory, *read.first); });
    });
    for (auto& [known, code] : batch) {
      code.since = known->absent_at;
      use(code);
    }
  }
}

// A stub takes its addresses from the blob around it, so it has to come after that.
void CodeWatch::report_stubs(const Use& use) {
  if (stubs_.empty()) return;
  with_safe_memory([&](const Memory& memory) {
    std::erase_if(stubs_, [&](AddressRange stub) {
      const auto blob = hotspot::find_blob(memory, vm_, stub.begin);
      if (!blob || blob->is_method() || stub.end > blob->code.end) return true;
      const auto known = std::ranges::lower_bound(known_, blob->header, {}, &Known::header);
      if (known == known_.end() || known->header != blob->header) return true;
      if (known->state != State::reported) return known->state == State::ignored;

      const std::string blob_name = hotspot::read_text(memory, blob->name);
      const std::string name = stub_names_.name_at(stub.begin, blob_name);
      if (auto code = name != blob_name ? reader_.read_stub(memory, stub, name) : std::nullopt) {
        code->since = known->absent_at + 1ns;
        use(*code);
      }
      return true;
    });
  });
}

}  // namespace jitsight::agent
