#include "mutate_recording.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <array>
#include <map>
#include <random>
#include <vector>

#include "recording/fields.h"

namespace jitsight::fuzzing {
namespace {

using recording::ChunkHeader;

struct Field {
  recording::Tag tag;
  bool is_number;
  std::uint64_t number;
  std::string bytes;
};
using Message = std::vector<Field>;

// Adds the fields that come before the first fault.
void decode(std::string_view bytes, Message& message) {
  try {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      const recording::Tag tag = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        message.push_back({tag, true, reader.get_uint64(), ""});
      } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        message.push_back({tag, false, 0, reader.get_bytes()});
      } else {
        reader.skip();
      }
    }
  } catch (const protozero::exception&) {
    return;
  }
}

std::string encode(const Message& message) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const Field& field : message) {
    if (field.is_number) {
      writer.add_uint64(field.tag, field.number);
    } else {
      writer.add_bytes(field.tag, field.bytes);
    }
  }
  return bytes;
}

Message records_of(std::string_view file) {
  Message records;
  ChunkHeader header{};
  for (std::size_t at = recording::file_header_bytes; at + sizeof header <= file.size();
       at += sizeof header + header.length) {
    file.copy(reinterpret_cast<char*>(&header), sizeof header, at);
    decode(file.substr(at + sizeof header, header.length), records);
  }
  return records;
}

std::string file_of(const Message& records) {
  const std::string payload = encode(records);
  const auto word = [](std::uint32_t value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const std::string header = std::string(recording::chunk_marker) + word(payload.size()) +
                             word(recording::checksum(payload));
  return std::string(recording::magic) + word(recording::format_version) + header +
         word(recording::checksum(header)) + payload;
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  void change_records(Message& records) {
    // Every kind gets the same attention, however few of it there are.
    std::map<recording::Tag, std::vector<std::size_t>> kinds;
    for (std::size_t i = 0; i < records.size(); ++i) kinds[records[i].tag].push_back(i);
    const auto& kind = std::next(kinds.begin(), long(below(kinds.size())))->second;
    const std::size_t index = kind[below(kind.size())];
    if (below(16) == 0) {
      records.erase(records.begin() + long(index));
      return;
    }
    Message fields, donor;
    decode(records[index].bytes, fields);
    decode(records[kind[below(kind.size())]].bytes, donor);
    change_fields(fields, donor);
    Field& changed = below(16) == 0 ? records.emplace_back(Field(records[index])) : records[index];
    changed.bytes = encode(fields);
  }

 private:
  void change_fields(Message& fields, const Message& donor) {
    const std::size_t way = below(12);
    if (way == 0 && !donor.empty()) return fields.push_back(donor[below(donor.size())]);
    if (way == 1 || fields.empty()) {
      return fields.push_back({recording::Tag(1 + below(10)), true, near(0), ""});
    }
    Field& field = fields[below(fields.size())];
    if (field.is_number) {
      field.number = near(field.number);
    } else if (field.bytes.empty() || way == 2) {
      field.bytes = words[below(words.size())];
    } else if (way == 3) {
      field.bytes.resize(below(field.bytes.size()));
    } else if (way == 4) {
      field.bytes.insert(below(field.bytes.size()), words[below(words.size())]);
    } else if (way < 8) {
      field.bytes[below(field.bytes.size())] = char(random_());
    } else {
      change_packed_number(field.bytes);
    }
  }

  // Columns keep their length, or the whole chunk would count as damaged.
  void change_packed_number(std::string& bytes) {
    std::size_t begin = below(bytes.size()), end = begin;
    while (begin > 0 && (bytes[begin - 1] & 0x80) != 0) --begin;
    while (end + 1 < bytes.size() && (bytes[end] & 0x80) != 0) ++end;
    std::string number;
    protozero::write_varint(std::back_inserter(number), near(bytes[begin] & 0x7f));
    bytes.replace(begin, end + 1 - begin, number);
  }

  std::uint64_t near(std::uint64_t number) {
    constexpr std::array limits = {0, 8, 16, 31, 32, 52, 53, 61, 62, 63};
    switch (below(5)) {
      case 0: return number + below(9) - 4;
      case 1: return below(16);
      case 2: return (std::uint64_t{1} << limits[below(limits.size())]) - below(3);
      case 3: return random_() >> below(64);
      default: return random_() >> 33;
    }
  }

  // Texts that the readers give a meaning to.
  static constexpr auto words = std::to_array<std::string_view>({"",
                                                                 "cpu",
                                                                 "wall",
                                                                 "alloc",
                                                                 "live",
                                                                 "lock",
                                                                 "dead-store",
                                                                 "silent-store",
                                                                 "redundant-load",
                                                                 "objects",
                                                                 "numa",
                                                                 "reuse",
                                                                 "page-faults",
                                                                 "false-sharing",
                                                                 "collapsed",
                                                                 "accesses",
                                                                 "time",
                                                                 "[[",
                                                                 "[new ",
                                                                 "$$Lambda$1/0x1",
                                                                 "</script>",
                                                                 ";\n\x1b",
                                                                 "\xed\xa0\xbd",
                                                                 "<init>",
                                                                 "java/lang/invoke/MethodHandle"});

  std::mt19937_64 random_;
};

}  // namespace

std::string mutate_recording(std::string_view recording, unsigned seed) {
  Message records = records_of(recording);
  Mutator mutator(seed);
  for (std::size_t left = 1 + mutator.below(8); left > 0 && !records.empty(); --left) {
    mutator.change_records(records);
  }
  return file_of(records);
}

}  // namespace jitsight::fuzzing
