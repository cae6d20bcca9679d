// Decodes the fields of one record. For the files of the reader only.
#pragma once

#include <protozero/pbf_reader.hpp>

#include <algorithm>
#include <array>

#include "recording/fields.h"
#include "recording/reader.h"

namespace jitsight::recording::reading {

// Far beyond any recording, and small enough that sums of times cannot overflow.
constexpr std::uint64_t max_time = std::uint64_t{1} << 62;

// The limit of a class file.
constexpr std::size_t max_bytecode_bytes = 65'535;

struct Malformed : protozero::exception {};

// The fields of one record by number. The last of a repeated field wins, as in protobuf.
template <typename Field>
class Record {
 public:
  explicit Record(protozero::pbf_reader fields) {
    while (fields.next()) {
      const bool known = fields.tag() < max_fields;
      if (known && fields.wire_type() == protozero::pbf_wire_type::varint) {
        numbers_[fields.tag()] = fields.get_uint64();
      } else if (known && fields.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const Tag tag = fields.tag();
        const protozero::data_view view = fields.get_view();
        bytes_[tag] = {view.data(), view.size()};
      } else {
        fields.skip();
      }
    }
  }

  template <typename T = std::uint64_t>
  T number(Field field) const {
    return static_cast<T>(numbers_[raw(field)]);
  }
  // A value from a later version must not wrap round to a known one.
  template <typename Kind>
  Kind kind(Field field) const {
    return Kind(std::min<std::uint64_t>(number(field), UINT8_MAX));
  }
  Nanos time(Field field) const { return Nanos(std::min(number(field), max_time - 1)); }
  bool has(Field field) const { return !bytes_[raw(field)].empty(); }
  std::string text(Field field) const { return std::string(bytes_[raw(field)]); }

  std::vector<std::uint64_t> packed(Field field) const {
    const std::string_view bytes = bytes_[raw(field)];
    std::vector<std::uint64_t> values;
    for (const char* at = bytes.data(); at != bytes.data() + bytes.size();) {
      values.push_back(protozero::decode_varint(&at, bytes.data() + bytes.size()));
    }
    return values;
  }

  std::vector<std::uint64_t> column(Field field, std::size_t rows) const {
    auto values = packed(field);
    if (values.size() != rows) throw Malformed();
    return values;
  }

  // A column of steps, each from the row before.
  std::vector<Nanos> times(Field field) const {
    std::vector<Nanos> times;
    std::uint64_t time = 0;
    for (const std::uint64_t step : packed(field)) {
      time += protozero::decode_zigzag64(step);
      if (time >= max_time) throw Malformed();
      times.emplace_back(time);
    }
    return times;
  }

 private:
  static constexpr Tag max_fields = 20;

  std::array<std::uint64_t, max_fields> numbers_{};
  std::array<std::string_view, max_fields> bytes_{};
};

// Skips a kind that it does not know.
void take_record(ChunkField kind, protozero::pbf_reader fields, Contents& contents);

void take(const Record<BodyField>& record, Contents& contents);
void take(const Record<CodeField>& record, Contents& contents);
void take(const Record<MethodStateField>& record, Contents& contents);
void take(const Record<TracedMethodField>& record, Contents& contents);
void take(const Record<CallsField>& record, Contents& contents);
void take(const Record<MemoryField>& record, Contents& contents);
void take(const Record<SpanField>& record, Contents& contents);

}  // namespace jitsight::recording::reading
