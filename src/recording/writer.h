#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "recording/accesses.h"
#include "recording/code.h"
#include "recording/fields.h"
#include "recording/records.h"

namespace jitsight::recording {

class Definitions;

// Collects records, and appends them to the file as one chunk at each `flush`.
class Writer {
 public:
  explicit Writer(Fd file);
  ~Writer();

  void add(const Process& process);
  void add(const EventStatus& event);
  void add(const Thread& thread);
  void add(const Method& method);
  void add(const MethodState& state);
  void add(const Package& package);
  void add(const Library& library);
  void add(const Symbol& symbol);
  void add(const Place& place);
  void add(const Hold& hold) { holds_.push_back(hold); }
  void add_lock_hold(const Hold& hold) { lock_holds_.push_back(hold); }
  void add(const Member& member);
  void add(const Span& span);
  void add(const TracedMethod& method);
  void add(const Calls& calls);
  void add(const Safepoint& safepoint);
  void add(const MemoryUse& use);
  void add(const Body& body);
  void add(const Code& code);
  void add(const Pause& pause);
  void add(const Progress& progress);
  void add(const Notice& notice);
  StackId add_stack(StackId parent, PlaceId place);
  void add_sample(std::string_view event, const Sample& sample);
  // These take the place of all the event's earlier samples, and are true as of `time`.
  void replace_samples(const std::string& event, Nanos time, std::vector<Sample> samples);
  void add_verdict(std::string_view event, const Verdict& verdict);
  void add_access(std::string_view event, const Access& access);

  // Roughly.
  std::size_t pending_bytes() const;

  // If the write fails, the file is cut back to its last whole chunk, and an Error is thrown.
  void flush();

  // For a series of files, before anything is added.
  Definitions& keep_definitions();

  // Right after a `flush`. Only the ids of stacks start again.
  void begin_file(Fd file);
  int file() const { return file_.get(); }
  std::size_t file_bytes() const { return written_; }

 private:
  void define_for_rows();
  void encode_stacks();
  void encode_holds(ChunkField kind, std::vector<Hold>& holds);
  void encode_samples(const std::string& event, const std::vector<Sample>& samples);
  void encode_verdicts(const std::string& event, const std::vector<Verdict>& verdicts);
  void encode_accesses(const std::string& event, const std::vector<Access>& accesses);

  Fd file_;
  std::unique_ptr<Definitions> definitions_;
  std::size_t written_ = 0;
  std::string payload_;
  std::vector<Stack> stacks_;
  std::uint32_t stack_count_ = 0;
  std::vector<Hold> holds_, lock_holds_;
  std::map<std::string, std::vector<Sample>, std::less<>> samples_;
  std::map<std::string, std::vector<Verdict>, std::less<>> verdicts_;
  std::map<std::string, std::vector<Access>, std::less<>> accesses_;
};

}  // namespace jitsight::recording
