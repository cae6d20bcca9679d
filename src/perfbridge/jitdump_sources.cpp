#include <unistd.h>

#include <cstring>

#include "perfbridge/jitdump.h"

namespace jitsight::perfbridge {
namespace {

constexpr std::size_t size_at = 4, code_index_at = 48, first_entry_at = 32, name_in_entry = 16;
constexpr std::size_t smallest_record = 16, largest_table = 64 << 20;

std::string read_at(const Fd& file, std::uint64_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::max<ssize_t>(::pread(file.get(), bytes.data(), count, off_t(offset)), 0));
  return bytes;
}

template <typename Field>
Field field_at(const std::string& bytes, std::size_t offset) {
  Field field{};
  if (offset + sizeof field <= bytes.size()) std::memcpy(&field, &bytes[offset], sizeof field);
  return field;
}

}  // namespace

std::set<std::string> sources_in_jitdump(const Fd& file, const std::set<std::uint64_t>& loads) {
  std::set<std::string> sources;
  std::uint64_t table_offset = 0, table_size = 0;
  for (std::uint64_t offset = jitdump_header_bytes;;) {
    const std::string start = read_at(file, offset, code_index_at + 8);
    const auto size = field_at<std::uint32_t>(start, size_at);
    if (size < smallest_record) return sources;
    const auto id = field_at<JitdumpRecord>(start, 0);
    if (id == JitdumpRecord::code_load && table_size <= largest_table &&
        loads.contains(field_at<std::uint64_t>(start, code_index_at))) {
      const std::string table = read_at(file, table_offset, table_size);
      for (std::size_t name = first_entry_at + name_in_entry; name < table.size();) {
        name += sources.emplace(&table[name]).first->size() + 1 + name_in_entry;
      }
    }
    table_offset = offset;
    table_size = id == JitdumpRecord::debug_info ? size : 0;
    offset += size;
  }
}

}  // namespace jitsight::perfbridge
