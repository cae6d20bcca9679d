#include "sampling/access_picker.h"

namespace jitsight::sampling {
namespace {

using x86::Access;
using Outcome = x86::LookAhead::Outcome;
using Seen = PickerScratch::Seen;

// In instructions. A volatile store's fence comes after the collector's barrier.
constexpr int fence_distance = 48;
constexpr int compiled_run = 160, interpreted_run = 640;

class Picker {
 public:
  Picker(const PickerSources& sources, const ucontext_t& context, Search& search, Random& random,
         PickerScratch& scratch)
      : sources_(sources),
        search_(search),
        random_(random),
        run_(sources.memory, context, sources.vm.code, scratch.workspace),
        room_(scratch.trail) {}

  Picks pick() {
    const Outcome outcome = run();
    Picks picks;
    picks.was_blocked = outcome == Outcome::needs_processor || outcome == Outcome::calls_out;
    const bool goes_on = picks.was_blocked && search_.runs_left-- > 0;
    for (const AccessKind kind : access_kinds) {
      std::uint32_t& left = search_.left[kind];
      if (goes_on && counts_[kind] < left) {
        left -= counts_[kind];
        continue;
      }
      // Where such accesses are too sparse to reach the chosen one, any of those seen will do.
      const std::uint32_t chosen = left <= counts_[kind] ? left : 1 + random_.below(counts_[kind]);
      if (left > 0 && counts_[kind] > 0) picks.of[kind] = describe(nth(kind, chosen));
      left = 0;
    }
    picks.resume_at = run_.registers().pc;
    return picks;
  }

 private:
  Outcome run() {
    // A random length, so that the end of the run favours no part of a loop.
    const int usual =
        sources_.vm.interpreter.code.contains(run_.registers().pc) ? interpreted_run : compiled_run;
    const int last_candidate =
        search_.first_instruction_only ? 0 : usual + int(random_.below(usual));
    int end = last_candidate + fence_distance;
    for (step_ = 0; step_ <= end && seen_ < room_.size(); ++step_) {
      const Outcome outcome = run_.step();
      if (outcome != Outcome::dead_end && run_.accessed(sources_.heap.bounds)) {
        note(run_.access(), step_ <= last_candidate);
        if (counts_[load] >= search_.left[load] && counts_[store] >= search_.left[store]) {
          end = std::min(end, search_.left[store] > 0 ? last_store_step_ + fence_distance : step_);
        }
      }
      if (run_.was_fence() || outcome == Outcome::calls_out) mark_recent_stores();
      if (step_ == last_candidate)
        end = std::min(end, counts_[store] > 0 ? last_store_step_ + fence_distance : step_);
      if (outcome != Outcome::ran) return step_ > last_candidate ? Outcome::ran : outcome;
    }
    return Outcome::ran;
  }

  static bool is_of_kind(const Seen& seen, AccessKind kind) {
    const Access& access = seen.access;
    // After an instruction that also writes, the value that it read is gone.
    return seen.is_programs &&
           (kind == store ? access.writes
                          : access.reads && (!access.writes || access.knows_loaded));
  }

  void note(const Access& access, bool is_candidate) {
    const Seen& seen =
        room_[seen_++] = {access, std::uint16_t(step_), is_candidate && is_programs(access), false};
    if (is_of_kind(seen, load)) ++counts_[load];
    if (is_of_kind(seen, store) && ++counts_[store] <= search_.left[store])
      last_store_step_ = step_;
  }

  void mark_recent_stores() {
    for (std::size_t i = seen_; i-- > 0 && room_[i].step + fence_distance >= step_;)
      room_[i].may_be_ordered = true;
  }

  bool is_programs(const Access& access) const {
    const hotspot::Heap& heap = sources_.heap;
    if (access.masked || (heap.colours_references && access.tests_bits)) return false;
    const bool is_new = sources_.new_objects.contains(access.address);
    if (access.stores_zero && (is_new || access.element_bytes != 0)) return false;

    const std::int32_t offset = access.displacement;
    const Address object = access.address - offset;
    if (access.indexed || access.in_vector_register || object.value % 8 != 0 ||
        !heap.fits_header(offset, access.bytes)) {
      return true;
    }
    if (is_new && access.writes && offset < heap.header_bytes) return false;
    const auto class_word =
        run_.peek(object + heap.class_word_at, heap.header_bytes - heap.class_word_at);
    return class_word && !heap.is_header(sources_.memory, offset, *class_word);
  }

  std::size_t nth(AccessKind kind, std::uint32_t n) const {
    std::size_t i = 0;
    while (!is_of_kind(room_[i], kind) || --n > 0) ++i;
    return i;
  }

  Pick describe(std::size_t index) {
    const Access& access = room_[index].access;
    const std::uint32_t lane =
        access.element_bytes ? access.element_bytes : std::min(access.bytes, 8U);
    const Address window = access.address + std::int64_t{random_.below(access.bytes / lane)} * lane;
    Pick pick{access, window + random_.below(lane), {window, window + lane}, 0,
              0,      room_[index].may_be_ordered};
    for (const Seen& earlier : room_.first(index)) {
      if (!earlier.access.covers(pick.byte)) continue;
      ++pick.earlier_accesses;
      pick.earlier_writes += earlier.access.writes;
    }
    return pick;
  }

  const PickerSources& sources_;
  Search& search_;
  Random& random_;
  x86::LookAhead run_;
  std::span<Seen> room_;
  std::size_t seen_ = 0;
  std::array<std::uint32_t, 2> counts_{};
  int step_ = 0, last_store_step_ = 0;  // Of those that may be picked.
};

}  // namespace

Picks pick_accesses(const PickerSources& sources, const ucontext_t& context, Search& search,
                    Random& random, PickerScratch& scratch) noexcept {
  return Picker(sources, context, search, random, scratch).pick();
}

}  // namespace jitsight::sampling
