#include "hotspot/frames/mounted_thread.h"

#include "hotspot/frames/saved_frames.h"

namespace jitsight::hotspot {

std::optional<std::int64_t> MountedThread::id(const Memory& memory, const Vm& vm,
                                              Address thread) const noexcept {
  const Offset entry = vm.continuations.thread_entry;
  if (entry == 0 || memory.address_at(thread + entry) == Address{}) return 0;
  if (id_in_thread) return memory.read<std::int64_t>(thread + *id_in_thread);

  // A collection may move the object while the carrier is outside Java code.
  const SavedFrames* saved = vm.continuations.saved_frames.get();
  if (!saved || !handle || id_in_object == 0) return std::nullopt;
  Reader reader(memory);
  const auto look = [&] {
    memory.look_again();
    const std::uint64_t stamp = saved->references.heap.collection_stamp(memory);
    const bool in_pause = reader.read<std::uint8_t>(saved->in_pause) != 0;
    const Address root = reader.address_at(thread + *handle);
    return std::pair(in_pause ? Address{} : saved->references.in_root(reader, root), stamp);
  };
  const auto before = look();
  if (!before.first) return std::nullopt;
  const auto id = reader.read<std::int64_t>(before.first + id_in_object);
  return look() == before && reader.ok() ? std::optional(id) : std::nullopt;
}

}  // namespace jitsight::hotspot
