#include "profile/limits.h"

#include <algorithm>

#include "base/error.h"
#include "base/id_map.h"
#include "base/text.h"

namespace jitsight::profile {
namespace {

constexpr std::uint64_t max_stack_name_bytes = 64 << 20, max_unfolded_frames = 2'000'000'000;

// Real code has about two frames in a physical one.
constexpr std::uint64_t free_frames = 2'000'000, max_frames_per_place = 32;

constexpr std::string_view forged = ", which no JVM reaches. Record again.";

struct Size {
  std::uint32_t frames = 0, name_bytes = 0;
};

[[noreturn]] void refuse(const std::string& path, const std::string& what,
                         std::string_view remedy) {
  throw Error(in_quotes(path) + " has " + what + std::string(remedy));
}

std::vector<Size> sizes_of_stacks(const Profile& profile, const std::string& path) {
  std::vector<Size> places(profile.places.size()), stacks(profile.stacks.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (const Frame& frame : profile.frames_of(PlaceId(i))) {
      const Method& method = profile.method_of(frame);
      ++places[i].frames;
      places[i].name_bytes += method.signature.size() + method.file.size();
    }
  }
  std::uint64_t all_frames = 0;
  for (std::size_t i = 1; i < stacks.size(); ++i) {
    const Size caller = stacks[raw(profile.stacks[i].parent)],
               place = places[raw(profile.stacks[i].place)];
    stacks[i] = {caller.frames + place.frames, caller.name_bytes + place.name_bytes};
    all_frames += place.frames;
    if (stacks[i].frames > max_stack_frames) {
      refuse(path, "a stack over the limit of " + std::to_string(max_stack_frames) + " frames",
             ". Record with a smaller --depth.");
    }
    if (stacks[i].name_bytes > max_stack_name_bytes) {
      refuse(path, "a stack over the limit of 64 MiB of names", forged);
    }
  }
  if (all_frames > free_frames + max_frames_per_place * stacks.size()) {
    refuse(path, "inlined frames over the limit of 32 for each physical one", forged);
  }
  return stacks;
}

void for_each_used_stack(const Event& event, auto use) {
  for (const Sample& sample : event.samples) use(sample.thread, sample.stack);
  for (const Allocation& allocation : event.allocations) use(ThreadId{}, allocation.stack);
  const auto use_pairs = [&](const auto& rows) {
    for (const auto& row : rows) {
      use(row.thread, row.first);
      use(row.thread, row.second);
    }
  };
  use_pairs(event.verdicts);
  use_pairs(event.accesses);
}

}  // namespace

void check_stack_limits(const Profile& profile, const std::string& path) {
  const std::vector<Size> sizes = sizes_of_stacks(profile, path);
  const std::uint64_t deepest = std::ranges::max(sizes, {}, &Size::frames).frames;
  // Most recordings are far below the limit, and need no table to show it.
  std::uint64_t at_most = 0;
  for (const Event& event : profile.events) {
    for_each_used_stack(event, [&](ThreadId, StackId) { at_most += deepest; });
  }
  if (at_most <= max_unfolded_frames) return;

  std::uint64_t unfolded = 0;
  for (const Event& event : profile.events) {
    IdMap<bool> seen;
    for_each_used_stack(event, [&](ThreadId thread, StackId stack) {
      seen.intern(pair_key(raw(thread), raw(stack)), [&] {
        unfolded += sizes[raw(stack)].frames;
        return true;
      });
    });
  }
  if (unfolded > max_unfolded_frames) {
    refuse(path, "distinct stacks over the limit of 2,000 million frames in all",
           ". Record for a shorter time, or with a smaller --depth.");
  }
}

}  // namespace jitsight::profile
