// From a blob in the code cache to the plain data that perf's files are written from.
#pragma once

#include <vector>

#include "hotspot/code/code_list.h"
#include "hotspot/code/debug_info.h"
#include "hotspot/code/method.h"
#include "perfbridge/code.h"

namespace jitsight::agent {

class CodeReader {
 public:
  CodeReader(const hotspot::Vm& vm, const hotspot::CodeList& list, perfbridge::Detail detail)
      : vm_(vm), list_(list), detail_(detail) {}

  // Both are empty if it cannot be read. Nothing keeps the blob alive, so the caller must check
  // afterwards that it is still there.
  std::optional<perfbridge::Code> read_method(const Memory& memory, const hotspot::Blob& blob);
  std::optional<perfbridge::Code> read_stub(const Memory& memory, AddressRange range,
                                            std::string name) const;

 private:
  bool read_bytes(const Memory& memory, perfbridge::Code& code) const;
  void read_stretches(const Memory& memory, const hotspot::Blob& blob, perfbridge::Code& code);
  bool add_frame(const Memory& memory, hotspot::Scope scope, perfbridge::Code& code);
  std::optional<std::uint32_t> index_of(const Memory& memory, Address method,
                                        perfbridge::Code& code);
  std::optional<std::string> text_of(const Memory& memory, Address symbol);

  // A method of the blob in hand, and its part of `lines_`.
  struct Seen {
    Address method;
    std::size_t first_line, end_line;
  };

  const hotspot::Vm& vm_;
  const hotspot::CodeList& list_;
  const perfbridge::Detail detail_;
  std::vector<Seen> seen_;
  std::vector<hotspot::Line> lines_;
  std::vector<hotspot::Scope> scopes_ = std::vector<hotspot::Scope>(512);
  std::vector<std::uint8_t> symbol_ = std::vector<std::uint8_t>(65'535);
};

}  // namespace jitsight::agent
