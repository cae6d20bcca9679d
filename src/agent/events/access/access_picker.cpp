#include "agent/events/access/access_picker.h"

namespace jitsight::sampling {
namespace {

using arch::Access;
using Outcome = arch::LookAhead::Outcome;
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
    const bool blocked = outcome == Outcome::needs_processor || outcome == Outcome::calls_out;
    const bool goes_on = blocked && search_.runs_left-- > 0;
    Picks picks;
    for (const AccessKind kind : access_kinds) {
      std::uint32_t& left = search_.left[kind];
      const Candidate& candidate = candidates_[kind];
      picks.was_blocked[kind] = blocked && candidate.is_open;
      if (goes_on && candidate.is_open) {
        left -= candidate.found;
        continue;
      }
      // Where such accesses are too sparse to reach the chosen one, any of those seen will do.
      if (candidate.found > 0)
        picks.of[kind] =
            describe(kind, candidate.found == left ? left : 1 + random_.below(candidate.found));
      left = 0;
    }
    picks.resume_at = run_.registers().pc;
    return picks;
  }

 private:
  // For one kind of access, in this run.
  struct Candidate {
    bool is_open = false;
    std::uint32_t found = 0;
    int deadline = 0, extensions = 0;
    int last_found_at = -fence_distance;
  };

  Outcome run() {
    // A random length, so that the end of the run favours no part of a loop.
    const int least =
        sources_.vm.interpreter.code.contains(run_.registers().pc) ? interpreted_run : compiled_run;
    usual_length_ = search_.first_instruction_only ? 0 : least + int(random_.below(least));
    for (const AccessKind kind : access_kinds)
      candidates_[kind] = {.is_open = search_.left[kind] > 0, .deadline = usual_length_};

    for (step_ = 0; seen_ < room_.size(); ++step_) {
      const Outcome outcome = run_.step();
      if (outcome != Outcome::dead_end && run_.accessed(sources_.heap.bounds)) note(run_.access());
      if (run_.was_fence() || outcome == Outcome::calls_out) mark_recent_stores();
      if (outcome != Outcome::ran) return outcome;
      for (const AccessKind kind : access_kinds) {
        if (candidates_[kind].is_open && step_ >= candidates_[kind].deadline) close_or_extend(kind);
      }
      if (!candidates_[load].is_open && !candidates_[store].is_open &&
          step_ >= candidates_[store].last_found_at + fence_distance)
        break;
    }
    return Outcome::ran;
  }

  // Code that computes for long between its accesses must count for its time as well. Following all
  // of it would cost too much, so one run in three goes on, and stands for three.
  void close_or_extend(AccessKind kind) {
    constexpr int most_extensions = 2, growth = 4, odds = 3;
    Candidate& candidate = candidates_[kind];
    const bool tick_has_nothing_yet =
        candidate.extensions == 0 && candidates_[load].found + candidates_[store].found == 0;
    candidate.is_open = candidate.found == 0 && usual_length_ > 0 &&
                        candidate.extensions < most_extensions &&
                        (tick_has_nothing_yet || random_.below(odds) == 0);
    if (!candidate.is_open) return;
    if (!tick_has_nothing_yet) search_.weights[kind] *= odds;
    candidate.deadline *= growth;
    ++candidate.extensions;
  }

  void note(const Access& access) {
    Seen& seen = room_[seen_++] = {access, std::uint16_t(step_), {}, false};
    // After an instruction that also writes, the value that it read is gone.
    seen.counts_as = {
        candidates_[load].is_open && access.reads && (!access.writes || access.knows_loaded),
        candidates_[store].is_open && access.writes};
    if ((seen.counts_as[load] || seen.counts_as[store]) && !is_programs(access))
      seen.counts_as = {};
    for (const AccessKind kind : access_kinds) {
      if (!seen.counts_as[kind]) continue;
      Candidate& candidate = candidates_[kind];
      if (candidate.found == 0 && candidate.extensions > 0)
        candidate.deadline = step_ + usual_length_;
      candidate.last_found_at = step_;
      candidate.is_open = ++candidate.found < search_.left[kind];
    }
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

  Pick describe(AccessKind kind, std::uint32_t nth) {
    std::size_t index = 0;
    while (!room_[index].counts_as[kind] || --nth > 0) ++index;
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
  arch::LookAhead run_;
  std::span<Seen> room_;
  std::size_t seen_ = 0;
  std::array<Candidate, 2> candidates_;
  int step_ = 0, usual_length_ = 0;
};

}  // namespace

Picks pick_accesses(const PickerSources& sources, const ucontext_t& context, Search& search,
                    Random& random, PickerScratch& scratch) noexcept {
  return Picker(sources, context, search, random, scratch).pick();
}

}  // namespace jitsight::sampling
