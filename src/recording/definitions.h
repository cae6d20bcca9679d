// Lets each file of a series be whole by itself. It remembers the records that give ids their
// meaning, and writes one again when a later file first refers to it.
//
// It has two generations. What was neither written nor needed during either is forgotten, so the
// caller makes its own tables forget their ids at least as often as it calls `age`.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "recording/accesses.h"
#include "recording/code.h"

namespace jitsight::recording {

class Writer;

// Moves stacks that are still in use from before a `take_stacks` to after it.
class StackCarrier {
 public:
  StackCarrier(Writer& writer, std::deque<Stack> stacks)
      : writer_(writer), stacks_(std::move(stacks)), new_ids_(stacks_.size()) {}

  void carry(StackId& stack);

 private:
  Writer& writer_;
  std::deque<Stack> stacks_;
  std::vector<StackId> new_ids_;
};

class Definitions {
 public:
  explicit Definitions(Writer& writer) : writer_(writer) {}

  // The writer calls these for what it writes.
  void note(const Thread& thread);
  void note(const Method& method);
  void note(const Package& package);
  void note(const Place& place);
  void note(const Member& member);
  void note(const Library& library);
  void note(const Symbol& symbol);
  void note(const Stack& stack);
  void note(const Code& code);
  void need(ThreadId id);
  void need(MethodId id);
  void need(MemberId id);
  void begin_file() { ++file_; }

  // Earlier ids of stacks are good for nothing but the result.
  StackCarrier take_stacks();
  void age();
  void forget_symbols() { symbols_.clear(); }

  // Of the young generation and the stacks, roughly.
  std::size_t bytes() const { return young_bytes_ + stacks_.size() * sizeof(Stack); }

 private:
  template <typename Record>
  struct Kept {
    Record record;
    std::uint32_t file;  // The last that has it.
  };
  template <typename Record>
  struct Table {
    std::unordered_map<decltype(Record::id), Kept<Record>> young, old;
  };

  template <typename Record>
  void note_in(Table<Record>& table, const Record& record);
  template <typename Record>
  void need_from(Table<Record>& table, decltype(Record::id) id);
  void need_parts_of(const Place& place);

  Writer& writer_;
  std::uint32_t file_ = 0;
  Table<Thread> threads_;
  Table<Method> methods_;
  Table<Place> places_;
  Table<Member> members_;
  std::size_t young_bytes_ = 0;
  std::deque<Stack> stacks_;

  // These are told only once, so they do not age. A symbol's key is its library and its end.
  std::map<std::string, Kept<Package>, std::less<>> packages_;
  std::map<LibraryId, Kept<Library>> libraries_;
  std::map<std::pair<LibraryId, std::uint64_t>, Kept<Symbol>> symbols_;
};

}  // namespace jitsight::recording
