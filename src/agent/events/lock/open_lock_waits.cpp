#include "agent/events/lock/open_lock_waits.h"

#include "agent/events/spans/spans.h"
#include "agent/signal/interrupt.h"
#include "agent/signal/thread_name.h"
#include "hotspot/code/method.h"

namespace jitsight::sampling {

using namespace std::chrono_literals;

void OpenLockWaits::start() {
  const Nanos time = next_round_ = now();
  const ScratchLease lease(sampler_);
  for (ThreadSlot& slot : sampler_.slots.first(lease.scratch ? sampler_.slots_used.load() : 0)) {
    if (slot.tid == 0) continue;
    const auto lock = lease.with_memory(
        [&](const Memory& memory) { return AwaitedLock::of(sampler_, memory, slot.java_thread); });
    Nanos none{};
    if (!lock || !slot.lock_wait.compare_exchange_strong(none, time) || !lock->type) continue;
    early_parks_[sampler_.index_of(slot)] = {read_clock(cpu_clock_of(slot.tid)), time};
  }
  for (const auto& [index, park] : early_parks_) report(sampler_.slots[index], now());
}

void OpenLockWaits::look(bool ends_file) {
  if (next_round_ == Nanos::max()) return;
  const Nanos time = now();
  watch_early_parks(time);
  if (!ends_file && time < next_round_) return;
  next_round_ = time + 1s;
  holders_.clear();
  for (ThreadSlot& slot : sampler_.slots.first(sampler_.slots_used)) {
    const Nanos since = std::chrono::abs(slot.lock_wait.load());
    if (slot.tid != 0 && since != 0ns && time - since > (ends_file ? 0ms : 100ms))
      report(slot, time);
  }
}

void OpenLockWaits::forget(const ThreadSlot& slot) {
  if (early_parks_.contains(sampler_.index_of(slot))) watch_early_parks(now());
  early_parks_.erase(sampler_.index_of(slot));
}

// One that has run has ended its wait, at some time since it was last seen.
void OpenLockWaits::watch_early_parks(Nanos time) {
  for (auto entry = early_parks_.begin(); entry != early_parks_.end();) {
    ThreadSlot& slot = sampler_.slots[entry->first];
    EarlyPark& park = entry->second;
    if (slot.tid != 0 && read_clock(cpu_clock_of(slot.tid)) == park.cpu_time) {
      park.last_seen = time;
      ++entry;
      continue;
    }
    TypedSampleMessage& head = park.last.head;
    Nanos reported = -head.time;
    slot.lock_wait.compare_exchange_strong(reported, 0ns);
    const Nanos end = park.last_seen + (time - park.last_seen) / 2;
    if (head.time != 0ns && end > head.time) {
      head.weight = (end - std::exchange(head.time, end)).count();
      head.count = 0;
      send(park.last);
    }
    entry = early_parks_.erase(entry);
  }
}

void OpenLockWaits::report(ThreadSlot& slot, Nanos time) {
  const ScratchLease lease(sampler_);
  if (!lease.scratch) return;
  lease.with_memory([&](const Memory& memory) {
    const hotspot::Vm& vm = sampler_.sources.vm;
    const Address thread = slot.java_thread;
    Nanos mark = slot.lock_wait;
    const auto lock = AwaitedLock::of(sampler_, memory, thread);
    const auto last =
        lock ? hotspot::read_anchor(memory, vm, thread + vm.layout.thread.anchor) : std::nullopt;
    if (!last || mark == 0ns || std::chrono::abs(mark) >= time) return;

    CatalogScratch& scratch = lease.scratch->catalog;
    Catalog catalog(memory, sampler_.sources, scratch);
    const auto frames =
        walk(memory, catalog, {arch::Registers(*last), thread, Arrival::from_anchor},
             std::span(lease.scratch->frames).first(sampler_.depth + 1));
    follow_java_name(sampler_, slot, memory, scratch);
    Piece piece{{.time = time,
                 .weight = std::uint64_t((time - std::chrono::abs(mark)).count()),
                 .count = mark > 0ns ? 1U : 0U,
                 .event = Event::lock,
                 .thread = slot.id,
                 .frame_count = std::uint32_t(frames.size()),
                 .span = spans.sample(memory, vm, thread)},
                {frames.begin(), frames.end()},
                type_of(memory, *lock, scratch)};
    const auto [holder, is_new] = holders_.try_emplace(lock->identity);
    if (const ThreadSlot* found = is_new ? lock->find_holder(sampler_, memory) : nullptr)
      holder->second = found->id;
    // This fails if the wait has ended meanwhile, and then the thread has reported it.
    if (piece.type.empty() || catalog.ran_out_of_room() ||
        !slot.lock_wait.compare_exchange_strong(mark, -time))
      return;
    send(piece);
    const HoldMessage hold{time, slot.id, holder->second, 1, Event::lock, false};
    if (hold.holder != hold.waiter)
      sampler_.sources.ring.write(MessageKind::hold, {bytes_of(hold)});
    if (const auto early = early_parks_.find(sampler_.index_of(slot)); early != early_parks_.end())
      early->second.last = std::move(piece);
  });
}

// As JVMTI spells it. Empty if it cannot be read just now.
std::string OpenLockWaits::type_of(const Memory& memory, const AwaitedLock& lock,
                                   CatalogScratch& scratch) const {
  if (lock.type) return "L" + std::string(*lock.type) + ";";
  if (!sampler_.thread_objects) return "L(unknown);";
  const hotspot::ThreadObjects& heap = *sampler_.thread_objects;
  const hotspot::Vm& vm = sampler_.sources.vm;
  Reader reader(memory);
  const auto epoch = heap.epoch(memory);
  const Address root = sampler_.monitors->root_of_object(memory, vm, lock.identity);
  if (!root) return "L(unknown);";
  const auto object = heap.objects.at(memory, heap.references.in_root(reader, root));
  if (!object) return "";
  const Address mirrored =
      object->is_mirror ? reader.address_at(object->start + heap.objects.mirror_class) : Address{};
  const Address symbol =
      reader.address_at((mirrored ? mirrored : object->klass) + vm.layout.klass_name);
  const auto length = hotspot::copy_symbol(memory, vm, symbol, scratch.bytes);
  if (!length || !epoch || heap.epoch(memory) != epoch) return "";
  const std::string name(scratch.bytes.begin(), scratch.bytes.begin() + std::ptrdiff_t(*length));
  return (name.starts_with('[') ? name : "L" + name + ";") + (mirrored ? ".class" : "");
}

void OpenLockWaits::send(const Piece& piece) {
  if (!sampler_.sources.ring.write(MessageKind::typed_sample,
                                   {bytes_of(piece.head), std::as_bytes(std::span(piece.frames)),
                                    std::as_bytes(std::span(piece.type))})) {
    ++sampler_.counters.lost[raw(Event::lock)];
  }
}

}  // namespace jitsight::sampling
