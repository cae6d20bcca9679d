// Finds the whole chunks of a file.
#include <sys/stat.h>

#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "recording/record_reader.h"

namespace jitsight::recording {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{4} << 30;

// A record of two bytes would take a hundred times that in memory. Real ones have twenty and more.
constexpr std::size_t free_records = 100'000, least_bytes_per_record = 8;

class ChunkReader {
 public:
  explicit ChunkReader(const std::string& name) : name_(name) {}

  // Returns how many bytes it took. Unless they are the last, it leaves the start of a chunk.
  std::size_t take(std::string_view bytes, bool are_last) {
    const std::size_t size = bytes.size();
    while (const std::size_t length = take_next(bytes, are_last)) bytes.remove_prefix(length);
    return size - bytes.size();
  }

  Contents contents;

 private:
  std::size_t take_next(std::string_view bytes, bool are_last) {
    ChunkHeader header{};
    if (bytes.copy(reinterpret_cast<char*>(&header), sizeof header) < sizeof header) {
      return are_last ? skip(bytes.size()) : 0;
    }
    if (!bytes.starts_with(chunk_marker) || header.length > max_chunk_bytes ||
        header.header_checksum !=
            checksum(bytes.substr(0, offsetof(ChunkHeader, header_checksum)))) {
      return skip(std::min(bytes.size() - chunk_marker.size(), bytes.find(chunk_marker, 1)));
    }
    const std::string_view payload = bytes.substr(sizeof header, header.length);
    if (payload.size() < header.length) return are_last ? skip(bytes.size()) : 0;
    const std::size_t length = sizeof header + payload.size();
    if (checksum(payload) != header.payload_checksum) return skip(length);
    try {
      take_records(payload);
    } catch (const protozero::exception&) {
      return skip(length);
    }
    ++contents.whole_chunks;
    return length;
  }

  std::size_t skip(std::size_t length) {
    contents.skipped_bytes += length;
    return length;
  }

  void take_records(std::string_view payload) {
    for (protozero::pbf_reader chunk(payload.data(), payload.size()); chunk.next();) {
      if (chunk.wire_type() != protozero::pbf_wire_type::length_delimited) {
        chunk.skip();
        continue;
      }
      const auto kind = ChunkField(chunk.tag());
      const protozero::pbf_reader fields = chunk.get_message();
      record_bytes_ += 2 + fields.length();
      if (++records_ > free_records + record_bytes_ / least_bytes_per_record) {
        throw Error(in_quotes(name_) + " is over the limit of one record in 8 bytes, which no " +
                    "JVM reaches. Record again.");
      }
      reading::take_record(kind, fields, contents);
    }
  }

  const std::string& name_;
  std::size_t records_ = 0, record_bytes_ = 0;
};

void check_header(std::string_view bytes, const std::string& name) {
  if (bytes.empty()) {
    throw Error(in_quotes(name) + " is empty, so it is not a jitsight recording. Record again.");
  }
  if (bytes.size() < file_header_bytes || !bytes.starts_with(magic)) {
    throw Error(in_quotes(name) + " is not a jitsight recording. Make one with 'jitsight record'.");
  }
  std::uint32_t version = 0;
  std::memcpy(&version, &bytes[magic.size()], sizeof version);
  if (version != format_version) {
    throw Error(in_quotes(name) + " has format version " + std::to_string(version) +
                ", and this jitsight reads version " + std::to_string(format_version) +
                ". Use a newer jitsight.");
  }
}

void check_size(std::size_t bytes, const std::string& path) {
  if (bytes <= max_file_bytes) return;
  throw Error(in_quotes(path) + " is over the limit of 4 GiB. Record for a shorter time.");
}

}  // namespace

Contents parse(std::string_view bytes, const std::string& name) {
  check_header(bytes, name);
  ChunkReader reader(name);
  reader.take(bytes.substr(file_header_bytes), true);
  return std::move(reader.contents);
}

bool starts_like_recording(std::string_view start) {
  return start.starts_with(magic) || magic.starts_with(start);
}

Contents read(int fd, std::string start, const std::string& path) {
  constexpr std::size_t block_bytes = 1 << 20;
  std::string pending = std::move(start);
  std::size_t file_bytes = pending.size();
  const auto read_block = [&] {
    const auto block = read_to_end(fd, block_bytes);
    if (!block) throw Error("cannot read " + in_quotes(path) + ": " + describe_errno() + ".");
    pending += *block;
    check_size(file_bytes += block->size(), path);
    return block->size() == block_bytes;
  };
  bool has_more = read_block();
  check_header(pending, path);
  if (struct stat file{}; ::fstat(fd, &file) == 0) check_size(file.st_size, path);
  pending.erase(0, file_header_bytes);
  ChunkReader reader(path);
  for (; has_more; has_more = read_block()) pending.erase(0, reader.take(pending, false));
  reader.take(pending, true);
  return std::move(reader.contents);
}

}  // namespace jitsight::recording
