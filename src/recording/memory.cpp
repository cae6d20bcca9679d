// Writes and reads the account of memory.
#include "recording/record_reader.h"
#include "recording/record_writer.h"
#include "recording/writer.h"

namespace jitsight::recording {

void Writer::add(const MemoryUse& use) {
  using F = MemoryField;
  writing::Record<F>(payload_, ChunkField::memory)
      .time(F::time, use.time)
      .column(F::parts, use.parts, [](std::uint64_t bytes) { return bytes; })
      .number(F::limit, use.limit)
      .number(F::threads, use.threads)
      .number(F::classes, use.classes)
      .number(F::class_loaders, use.class_loaders);
}

void reading::take(const Record<MemoryField>& record, Contents& contents) {
  using F = MemoryField;
  // Beyond any address space, and small enough that sums cannot overflow.
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 56;
  MemoryUse use{.time = record.time(F::time),
                .limit = std::min(record.number(F::limit), most_bytes),
                .threads = record.number<std::uint32_t>(F::threads),
                .classes = record.number<std::uint32_t>(F::classes),
                .class_loaders = record.number<std::uint32_t>(F::class_loaders)};
  const auto parts = record.packed(F::parts);
  // The parts of a later release count for the rest.
  for (std::size_t i = 0; i < parts.size(); ++i) {
    std::uint64_t& part = use.parts[std::min(i, memory_part_count - 1)];
    part = std::min(part + std::min(parts[i], most_bytes), most_bytes);
  }
  contents.memory.push_back(use);
}

}  // namespace jitsight::recording
