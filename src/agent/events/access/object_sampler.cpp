#include "agent/events/access/object_sampler.h"

#include <cerrno>

#include "hotspot/code/code_cache.h"

namespace jitsight::sampling {

using arch::NearbyAccess;

ObjectSampler::ObjectSampler(const Interrupt& interrupt, const Memory& memory) noexcept
    : interrupt_(interrupt),
      memory_(memory),
      waste_(*interrupt.sampler.waste),
      tables_(*interrupt.sampler.objects),
      registers_(interrupt.context),
      random_{std::uint64_t(interrupt.time.count())} {}

Address ObjectSampler::blob_at(Address pc) const noexcept {
  const auto blob = hotspot::find_blob(memory_, interrupt_.sampler.sources.vm, pc);
  return blob ? blob->header : Address{};
}

// Stays in the running compiled frame or bytecode, so that the thread's stack is that of the access
// too.
template <typename Choose>
std::optional<NearbyAccess> ObjectSampler::look_ahead(Choose choose) noexcept {
  constexpr int most_steps = 128;
  const hotspot::Vm& vm = interrupt_.sampler.sources.vm;
  const hotspot::Codelet* codelet = vm.interpreter.codelet_at(registers_.pc);
  arch::LookAhead run(memory_, interrupt_.context, vm.code, interrupt_.scratch.picker.workspace);
  arch::CodeReader code(memory_);
  std::optional<NearbyAccess> chosen;
  for (int step = 0; step < most_steps; ++step) {
    const arch::Registers before = run.registers();
    const bool stays =
        codelet ? codelet->code.contains(before.pc) && (step == 0 || before.pc > registers_.pc)
                : before.frame().sp == registers_.frame().sp;
    if (!stays || run.step() != arch::LookAhead::Outcome::ran) break;
    if (!run.accessed(waste_.heap.bounds)) continue;
    const auto access = arch::access_at(code.at(before.pc), before.pc, before);
    if (!access) continue;
    const auto [takes, is_done] = choose(*access);
    if (takes) chosen = access;
    if (is_done) break;
  }
  return chosen;
}

FollowUp ObjectSampler::sample(ObjectTick tick) noexcept {
  if (tick.instruction) return sample_counted(tick);
  auto access = arch::stalled_access(memory_, registers_, waste_.heap.bounds);
  if (!access) {
    const bool has_numa = (waste_.events & bit(Event::numa)) && send_any_access_for_numa();
    waste_.count(has_numa ? bit(Event::objects) : object_events, Count::tick_no_access);
    return {};
  }
  const Address pc = access->pc;
  // The check takes the wait that is really the field's.
  if (access->is_null_check && interrupt_.sampler.sources.vm.interpreter.code.contains(pc)) {
    const auto field =
        look_ahead([&](const NearbyAccess& a) { return std::pair(a.pc != pc, a.pc != pc); });
    if (field) return send(*field, object_events);
  }
  // A load that follows a pointer often overwrites it. Its next run is the nearest thing.
  if (!access->address)
    access = look_ahead([&](const NearbyAccess& a) { return std::pair(a.pc == pc, a.pc == pc); });
  return access ? send(*access, object_events) : FollowUp{pc};
}

// A counter's signal comes late, and the stack is still that of the access only in the same method.
FollowUp ObjectSampler::sample_counted(ObjectTick tick) noexcept {
  const arch::Encoding e = arch::CodeReader(memory_).at(tick.instruction);
  const bool is_near =
      tick.instruction == registers_.pc ||
      (!interrupt_.sampler.sources.vm.interpreter.code.contains(tick.instruction) &&
       blob_at(tick.instruction) == blob_at(registers_.pc));
  if (!is_near) return {tick.instruction};
  return send({tick.instruction,
               tick.address.value,
               1,
               arch::memory_use(e).writes,
               {tick.address - e.displacement}},
              object_events);
}

bool ObjectSampler::is_array_length(const NearbyAccess& access) const noexcept {
  const Address start = Address{*access.address} - waste_.heap.header_bytes;
  const auto object = access.bytes == 4 && access.pointers[0] == start
                          ? tables_.objects.at(memory_, start)
                          : std::nullopt;
  return object && object->elements_at != 0;
}

// Where a page lies matters for accesses that do not stall, too.
bool ObjectSampler::send_any_access_for_numa() noexcept {
  constexpr std::uint32_t most_accesses = 12;
  std::uint32_t seen = 0;
  const auto access = look_ahead([&](const NearbyAccess& next) {
    const bool takes = !is_array_length(next) && random_.below(++seen) == 0;
    return std::pair(takes, seen == most_accesses);
  });
  if (access) send(*access, bit(Event::numa));
  return access.has_value();
}

FollowUp ObjectSampler::sample_next_instruction() noexcept {
  const auto access =
      arch::access_at(arch::CodeReader(memory_).at(registers_.pc), registers_.pc, registers_);
  if (access && waste_.heap.bounds.contains({*access->address}))
    return send(*access, object_events);
  waste_.count(object_events, Count::tick_no_access);
  return {};
}

FollowUp ObjectSampler::send(const NearbyAccess& access, EventSet events) noexcept {
  events &= waste_.events;
  // A large array's length says nothing of where its elements lie.
  if ((events & bit(Event::numa)) && is_array_length(access) && send_any_access_for_numa())
    events &= ~bit(Event::numa);
  if (events == 0) return {};
  const Address byte{*access.address};
  const auto [object, member] = find_touched(interrupt_, memory_, byte, access.pointers);
  const bool is_in_header = !object || byte - object->start < waste_.heap.header_bytes;
  const auto buffer = waste_.heap.allocations(memory_, interrupt_.slot.java_thread);
  if (access.writes && is_in_header && AddressRange{buffer.start, buffer.end}.contains(byte)) {
    waste_.count(events, Count::tick_allocating);
    return {};
  }

  ObjectMessage message{};
  message.head = {interrupt_.time, interrupt_.slot.id, member};
  message.writes = access.writes;
  FollowUp follow_up;
  if (object && !object->is_mirror) {
    const Address code = blob_at(access.pc);
    const UseKey use{scatter(code.value) + raw(member)};
    const auto origin = tables_.sampled.origin_of(memory_, tables_.objects, *object, use, random_);
    // One that the sampler cannot have missed is older than the recording, and unlike the others.
    if (origin.evidence == SiteEvidence::observed || object->bytes < tables_.surely_sampled_bytes) {
      message.site = origin.site;
      message.evidence = origin.evidence;
    }
    if (tables_.sampled.is_frequent(use) && origin.rival && object->elements_at == 0)
      follow_up.probe = {use, origin.rival_site, origin.rival + (byte - object->start), code};
  }
  if ((events & bit(Event::numa)) && !find_nodes(byte, message)) {
    waste_.count(bit(Event::numa), Count::tick_no_node);
    events &= ~bit(Event::numa);
  }
  if (events == 0) return {};

  message.events = events;
  const auto frames = stack_at(access.pc);
  const bool sent =
      !frames.empty() && interrupt_.sampler.sources.ring.write(
                             MessageKind::object, {bytes_of(message), std::as_bytes(frames)});
  waste_.count(events, Count::tick_sampled);
  for (const Event event : {Event::objects, Event::numa})
    interrupt_.sampler.counters.lost[raw(event)] += !sent && (events & bit(event));
  return follow_up;
}

// With no nodes to move to, move_pages only says where the pages are.
bool ObjectSampler::find_nodes(Address address, ObjectMessage& message) noexcept {
  int page_node = -1;
  unsigned cpu_node = 0;
  if (::syscall(SYS_move_pages, 0, 1UL, &address, nullptr, &page_node, 0) != 0 ||
      ::syscall(SYS_getcpu, nullptr, &cpu_node, nullptr) != 0) {
    tables_.node_error = errno;
    return false;
  }
  message.page_node = page_node;
  message.cpu_node = cpu_node;
  return page_node >= 0;
}

std::span<const FrameWord> ObjectSampler::stack_at(Address pc) noexcept {
  const auto frames = interrupt_.take_stack(Arrival::interrupted);
  if (pc == registers_.pc || frames.empty() || frames[0].kind() != FrameWord::Kind::site)
    return frames;
  Catalog catalog(interrupt_.memory, interrupt_.sampler.sources, interrupt_.scratch.catalog);
  const auto here = catalog.site(registers_.pc, Arrival::interrupted);
  const auto there = catalog.site(pc, Arrival::interrupted);
  if (here && there && raw(here->id) == frames[0].id() &&
      pc - there->header_distance == registers_.pc - here->header_distance)
    interrupt_.scratch.frames[0] = FrameWord(FrameWord::Kind::site, raw(there->id));
  return frames;
}

}  // namespace jitsight::sampling
