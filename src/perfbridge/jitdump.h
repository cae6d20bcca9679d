// jit-PID.dump, which `perf inject --jit` reads: code with its bytes, its lines and its time
// (tools/perf/Documentation/jitdump-specification.txt).
#pragma once

#include <memory>
#include <set>

#include "perfbridge/code.h"
#include "perfbridge/record_file.h"

namespace jitsight::perfbridge {

enum class JitdumpRecord : std::uint32_t { code_load = 0, debug_info = 2, close = 3 };
constexpr std::uint32_t jitdump_header_bytes = 40;

// The source paths in the line tables of the loads with these indexes. The file may hold anything.
std::set<std::string> sources_in_jitdump(const Fd& file, const std::set<std::uint64_t>& loads);

class Jitdump final : public Writer {
 public:
  // Makes a new folder under `directory`, and the file in that. `source_root` may be empty.
  Jitdump(const std::string& directory, const std::string& source_root);

  Detail detail() const override { return Detail::lines; }
  void add(const Code& code) override;
  void flush() override;
  void close() override;
  bool is_intact() const override { return file_.is_intact(); }
  const std::string& path() const override { return file_.path(); }

 private:
  struct Unmap {
    void operator()(void* page) const;
  };

  void write_header();
  void add_lines(const Code& code, Nanos time);

  RecordFile file_;
  const std::string source_prefix_;
  std::unique_ptr<void, Unmap> marker_;  // perf finds the file by this executable mapping.
  const std::uint32_t pid_;
  Nanos marked_at_{};
  std::uint64_t loads_ = 0;
  std::string unwritten_;
};

}  // namespace jitsight::perfbridge
