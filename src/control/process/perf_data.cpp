#include "control/process/perf_data.h"

#include <cstdint>
#include <cstring>

namespace jitsight::control {
namespace {

// HotSpot: PerfDataPrologue and PerfDataEntry, share/runtime/perfMemory.hpp.
struct Prologue {
  std::uint32_t magic;
  std::uint8_t byte_order, major_version, minor_version, accessible;
  std::uint32_t used, overflow;
  std::uint64_t modified;
  std::uint32_t first_entry, entries;
};

struct Entry {
  std::uint32_t length, name_offset, vector_length;
  std::uint8_t type, flags, units, variability;
  std::uint32_t data_offset;
};

constexpr std::uint32_t magic = 0xc0c0feca;

template <typename T>
std::optional<T> take(std::string_view bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::string_view from(std::string_view bytes, std::size_t offset) {
  return bytes.substr(std::min(offset, bytes.size()));
}

std::string_view text_at(std::string_view bytes, std::size_t offset) {
  return from(bytes, offset).substr(0, from(bytes, offset).find('\0'));
}

}  // namespace

std::optional<PerfData> PerfData::parse(std::string_view bytes) {
  const auto prologue = take<Prologue>(bytes);
  if (!prologue || prologue->magic != magic || prologue->major_version != 2) return std::nullopt;
  PerfData data;
  data.started = prologue->accessible != 0;
  bytes = from(bytes, prologue->first_entry);
  for (std::uint32_t i = 0; i < prologue->entries; ++i) {
    const auto entry = take<Entry>(bytes);
    if (!entry || entry->length < sizeof(Entry) || entry->length > bytes.size()) break;
    const std::string_view name = text_at(bytes.substr(0, entry->length), entry->name_offset);
    const std::string_view value = text_at(bytes.substr(0, entry->length), entry->data_offset);
    if (name == "java.property.java.version") data.version = value;
    if (name == "sun.rt.javaCommand") data.command = value;
    if (name == "sun.rt.jvmCapabilities" && !value.empty()) data.attach_enabled = value[0] == '1';
    bytes.remove_prefix(entry->length);
  }
  return data;
}

}  // namespace jitsight::control
