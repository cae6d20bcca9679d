// Copies sampled compiled code into the recording, with its debug info and the bytecodes of all
// that it inlined. This is too much work for a handler, so it happens a moment later, and counts
// only if the code is still there afterwards. Code keeps the methods that it mentions alive.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "agent/signal/catalog.h"
#include "agent/writer/method_states.h"
#include "hotspot/code/callees.h"
#include "hotspot/code/code_list.h"
#include "hotspot/code/pool.h"
#include "recording/writer.h"

namespace jitsight::agent {

class CodeCopier {
 public:
  // Code that would take a chunk past `largest_chunk` is left out. Throws if the JVM does not
  // export what this needs.
  CodeCopier(const sampling::CatalogSources& sources, const hotspot::VmStructs& structs,
             recording::Writer& writer, std::size_t largest_chunk);

  void note_method(MethodId id, Address method);

  // For the innermost Java frame of a sample.
  void want_code(std::uint32_t compile_id, Address pc);
  void want_body(MethodId id);

  // Whether there was any. It may send the names of further methods through the ring.
  bool copy_wanted();

  void write_states(bool ends_file) { states_.write_changes(ends_file); }
  void begin_file();
  std::uint64_t left_out() const { return left_out_; }
  std::uint64_t discarded() const { return discarded_; }  // By the JVM, before it was copied.

 private:
  struct WantedCode {
    std::uint32_t compile_id;
    Address pc;
  };
  class Reading;

  bool is_cached(MethodId id, Address method) const;
  void copy_code(const Memory& memory, WantedCode wanted);
  std::vector<Address> unlisted_callees(const Memory& memory, const hotspot::Blob& blob,
                                        const Reading& reading) const;
  void copy_body(const Memory& memory, MethodId id, Address method);
  std::optional<recording::Body> read_body(const Memory& memory, MethodId id, Address method);
  std::string text_of(const Memory& memory, Address symbol);

  const sampling::CatalogSources& sources_;
  const hotspot::CodeList list_;
  const hotspot::Pool pool_;
  const hotspot::Callees callees_;
  recording::Writer& writer_;
  const std::size_t largest_chunk_;
  const hotspot::Offset access_flags_;
  const std::uint8_t header_bytes_;
  const std::unique_ptr<sampling::CatalogScratch> scratch_;
  MethodStates states_;
  std::vector<WantedCode> wanted_codes_;
  std::vector<std::pair<MethodId, Address>> wanted_bodies_;
  std::unordered_map<MethodId, Address> without_body_;
  std::unordered_set<std::uint32_t> seen_codes_;
  std::unordered_set<MethodId> with_body_;
  std::uint64_t left_out_ = 0, discarded_ = 0;
};

}  // namespace jitsight::agent
