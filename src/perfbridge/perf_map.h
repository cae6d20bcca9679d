// /tmp/perf-PID.map: lines of "START SIZE NAME" (tools/perf/Documentation/jit-interface.txt).
//
// The format has no removals, and perf resolves overlapping ranges at random. So when an address is
// reused, the old line is overwritten with zeros, which become leading zeros of the next line's
// START. That costs one small write, needs no right to rename the file, and keeps every line valid.
#pragma once

#include <map>

#include "perfbridge/naming.h"
#include "perfbridge/record_file.h"

namespace jitsight::perfbridge {

std::string map_path(int pid);

// Replaces whatever is at `path` with an empty file, and follows no link there.
// `shown_as` is the path for messages.
Fd create_map_file(const std::string& path, const std::string& shown_as);

class PerfMap final : public Writer {
 public:
  PerfMap(RecordFile file, const Naming& naming) : file_(std::move(file)), naming_(naming) {}

  Detail detail() const override { return naming_.unfolds() ? Detail::inlining : Detail::name; }
  void add(const Code& code) override;
  void flush() override;
  void close() override;
  bool is_intact() const override { return file_.is_intact(); }
  const std::string& path() const override { return file_.path(); }
  std::string caveat() const override;

 private:
  // Names are read back from the file, because unfolded ones would take more memory than the code.
  struct Line {
    Address end;
    std::uint64_t offset;  // Counted as if `unwritten_` were in the file already.
    std::uint32_t length;
  };

  using Lines = std::map<Address, Line>;

  // `next` is the line after it.
  void add_line(AddressRange range, std::string_view name, Lines::iterator next);
  std::string name_of(const Line& line) const;
  void evict(AddressRange range);
  void erase_dead_lines();
  void squeeze();

  RecordFile file_;
  const Naming naming_;
  Lines lines_;
  std::string unwritten_;
  std::map<std::uint64_t, std::uint32_t> dead_;  // The offsets and lengths of lines to erase.
  std::uint64_t live_bytes_ = 0, reuses_ = 0;
};

}  // namespace jitsight::perfbridge
