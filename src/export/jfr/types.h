// The encoding of a Flight Recorder file, and the JDK's types that the export uses. The layout is
// what the JDK's parser reads: src/jdk.jfr/share/classes/jdk/jfr/internal/consumer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jitsight::exports::jfr {

// A file's metadata gives its ids their meaning, except for the first two.
enum class Type : std::uint8_t {
  metadata = 0,
  checkpoint = 1,

  boolean = 4,
  integer = 10,
  long_integer = 11,
  string = 20,

  java_class,
  thread,
  class_loader,
  frame_type,
  thread_state,
  stack_trace,
  stack_frame,
  method,
  package,
  symbol,
  thread_group,

  execution_sample,
  allocation_sample,
  monitor_enter,
  thread_park,
  gc_pause,
  jvm_information,
  active_setting,

  label,
  category,
  content_type,
  timestamp,
  timespan,
  data_amount,
};

// Appends values as a chunk with compressed integers holds them.
class Bytes {
 public:
  template <typename... Values>
  Bytes& add(const Values&... values) {
    (put(values), ...);
    return *this;
  }
  void append(std::string_view encoded) { data += encoded; }

  // Moves `body` here as an event, which starts with its own size.
  void add_event(Bytes& body);

  std::string data;

 private:
  // Seven bits in each byte, except that the ninth takes eight.
  void put(std::uint64_t number) {
    for (int i = 0; i < 8 && number >= 0x80; ++i, number >>= 7) data += char(number | 0x80);
    data += char(number);
  }
  void put(Type type) { put(std::uint64_t(type)); }
  void put(std::string_view text);
};

constexpr std::uint64_t null = 0;  // A string or a reference.
constexpr std::size_t header_bytes = 68;

struct ChunkHeader {
  std::uint64_t size, last_checkpoint, metadata;  // The last two are offsets in the chunk.
  std::uint64_t start, duration, start_ticks;     // A tick is a nanosecond.
};

std::string encode(const ChunkHeader& header);

// The event that describes every `Type`.
std::string metadata_event();

}  // namespace jitsight::exports::jfr
