// A piece of generated code as plain data, and what takes it to Linux perf.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/time.h"

namespace jitsight::perfbridge {

// Spelled as in the JVM, with slashes and descriptors. The texts may hold any byte.
struct Method {
  std::string holder, name, descriptor;
  std::string source_file{};
  std::uint16_t first_line = 0;  // 0 if unknown.
};

struct Frame {
  std::uint32_t method;  // An index into Code::methods.
  std::uint16_t line;    // 0 if unknown.
};

// The bytes from the end of the stretch before, or from the start of the code, up to `end`.
struct Stretch {
  Address end;
  std::uint32_t first_frame = 0, frame_count = 0;
};

struct Code {
  // Innermost first. Empty if the compiler has not described these bytes.
  std::span<const Frame> frames_of(const Stretch& stretch) const {
    return {frames.data() + stretch.first_frame, stretch.frame_count};
  }

  AddressRange range;
  Nanos since{};  // A moment before it first ran.
  std::string stub_name{};
  std::vector<Method> methods{};     // Empty for a stub. The compiled method comes first.
  std::vector<Stretch> stretches{};  // In order. They may end before the code does.
  std::vector<Frame> frames{};
  std::string bytes{};
};

// How much of a Code a writer reads.
enum class Detail : std::uint8_t {
  name,
  inlining,  // Stretches with all their frames.
  lines,     // Bytes, and stretches with at least their innermost frame that has a line.
};

// Each method throws an Error if the file cannot be written, and leaves whole records only.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual Detail detail() const = 0;

  // Takes over the addresses of any earlier code that it overlaps.
  virtual void add(const Code& code) = 0;
  virtual void flush() = 0;
  virtual void close() = 0;

  // False once someone else has removed or rewritten the file.
  virtual bool is_intact() const = 0;
  virtual const std::string& path() const = 0;

  // What perf would get wrong by this file, or "".
  virtual std::string caveat() const { return ""; }
};

}  // namespace jitsight::perfbridge
