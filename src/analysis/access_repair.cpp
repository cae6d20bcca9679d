#include "analysis/access_repair.h"

#include <algorithm>
#include <map>

#include "program/bytecodes.h"

namespace jitsight::analysis {
namespace {

using profile::Frame;
using program::Touch;

struct Evidence {
  bool on_line = false;      // The frame's line has such an access.
  bool may_be_line = false;  // It has that or a call.
  bool may_be_method = false;
};

Evidence evidence_of(const profile::Method& method, const Frame& frame, Touch wanted) {
  if (method.body.bytecodes.empty() || frame.line == 0) return {false, true, true};
  Evidence evidence;
  for (const auto [bci, touch] : program::heap_bytecodes(method.body.bytecodes)) {
    if (touch != wanted && touch != Touch::call) continue;
    evidence.may_be_method = true;
    if (profile::line_at(method.lines, bci) != frame.line) continue;
    evidence.may_be_line = true;
    evidence.on_line |= touch == wanted;
  }
  return evidence;
}

PlaceId repair_place(profile::Profile& profile, PlaceId id, Touch wanted) {
  profile::Place place = profile.places[raw(id)];
  if (place.kind != recording::PlaceKind::c1 && place.kind != recording::PlaceKind::c2) return id;
  std::vector<Frame> frames(profile.frames_of(id).begin(), profile.frames_of(id).end());
  const auto evidence = [&](std::size_t i) {
    return evidence_of(profile.method_of(frames[i]), frames[i], wanted);
  };
  std::size_t at = frames.size() - 1;
  if (evidence(at).may_be_line) return id;
  while (at > 0 && !evidence(at).may_be_method) --at;
  if (!place.coarse && evidence(at).on_line) {
    frames.resize(at + 1);
    frames.back().trust = profile::Trust::repaired;
  } else {
    frames.back().trust = profile::Trust::doubtful;
  }
  place.trust = frames.back().trust;
  place.first_frame = profile.frames.size();
  place.frame_count = frames.size();
  profile.frames.insert(profile.frames.end(), frames.begin(), frames.end());
  profile.places.push_back(place);
  return PlaceId(profile.places.size() - 1);
}

void repair_event(profile::Profile& profile, profile::Event& event, Touch wanted) {
  std::map<PlaceId, PlaceId> places;
  std::map<StackId, StackId> stacks;
  const auto repaired = [&](StackId id) {
    const profile::Stack stack = profile.stacks[raw(id)];
    if (!places.contains(stack.place))
      places[stack.place] = repair_place(profile, stack.place, wanted);
    if (places[stack.place] == stack.place) return id;
    const auto [entry, is_new] = stacks.try_emplace(id, StackId(profile.stacks.size()));
    if (is_new) profile.stacks.push_back({stack.parent, places[stack.place]});
    return entry->second;
  };
  // Also those that are not wasted, so that filters treat both alike.
  for (profile::Verdict& verdict : event.verdicts) {
    verdict.first = repaired(verdict.first);
    if (verdict.wasted) verdict.second = repaired(verdict.second);
  }
}

}  // namespace

void repair_accesses(profile::Profile& profile) {
  for (profile::Event& event : profile.events) {
    const auto kind = event.waste_kind();
    if (!kind) continue;
    repair_event(profile, event,
                 kind == profile::WasteKind::redundant_load ? Touch::load : Touch::store);
  }
}

}  // namespace jitsight::analysis
