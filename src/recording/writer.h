#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "recording/accesses.h"
#include "recording/code.h"
#include "recording/records.h"

namespace jitsight::recording {

// Collects records, and appends them to the file as one chunk at each `flush`.
class Writer {
 public:
  explicit Writer(Fd file) : file_(std::move(file)) {}

  void add(const Process& process);
  void add(const EventStatus& event);
  void add(const Thread& thread);
  void add(const Method& method);
  void add(const Library& library);
  void add(const Symbol& symbol);
  void add(const Place& place);
  void add(const Hold& hold) { holds_.push_back(hold); }
  void add(const Member& member);
  void add(const Body& body);
  void add(const Code& code);
  void add(const Pause& pause);
  void add(const Progress& progress);
  void add(const Notice& notice);
  StackId add_stack(StackId parent, PlaceId place);
  void add_sample(std::string_view event, const Sample& sample);
  void add_verdict(std::string_view event, const Verdict& verdict);
  void add_access(std::string_view event, const Access& access);

  // Roughly.
  std::size_t pending_bytes() const;

  // If the write fails, the file is cut back to its last whole chunk, and an Error is thrown.
  void flush();

 private:
  void encode_stacks();
  void encode_holds();
  void encode_samples(const std::string& event, const std::vector<Sample>& samples);
  void encode_verdicts(const std::string& event, const std::vector<Verdict>& verdicts);
  void encode_accesses(const std::string& event, const std::vector<Access>& accesses);

  Fd file_;
  std::size_t written_ = 0;
  std::string payload_;
  std::vector<Stack> stacks_;
  std::uint32_t stack_count_ = 0;
  std::vector<Hold> holds_;
  std::map<std::string, std::vector<Sample>, std::less<>> samples_;
  std::map<std::string, std::vector<Verdict>, std::less<>> verdicts_;
  std::map<std::string, std::vector<Access>, std::less<>> accesses_;
};

}  // namespace jitsight::recording
