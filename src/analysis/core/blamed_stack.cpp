#include "analysis/core/blamed_stack.h"

#include <algorithm>

#include "base/text.h"

namespace jitsight::analysis {
namespace {

using profile::Kind;

bool is_in_atomics(std::string_view name) {
  return starts_with_any(name, {"java.util.concurrent.atomic.", "java.lang.invoke.",
                                "sun.misc.Unsafe.", "jdk.internal.misc."});
}

bool names_ordered_store(std::string_view name) {
  const std::string_view method = name.substr(name.rfind('.') + 1);
  return method == "lazySet" || method.starts_with("putOrdered") || contains(method, "Release") ||
         contains(method, "Volatile") || contains(method, "Opaque");
}

}  // namespace

std::vector<FrameIndex> frames_of_stack(const profile::Profile& profile, StackId stack) {
  std::vector<FrameIndex> frames;
  for (; stack != StackId{}; stack = profile.stacks[raw(stack)].parent) {
    const profile::Place& place = profile.places[raw(profile.stacks[raw(stack)].place)];
    for (std::uint32_t i = place.frame_count; i > 0; --i) {
      frames.push_back(FrameIndex(place.first_frame + i - 1));
    }
  }
  std::ranges::reverse(frames);
  return frames;
}

std::optional<FrameIndex> library_call_of(const profile::Profile& profile,
                                          const BlamedStack& where) {
  const std::vector<FrameIndex> frames = frames_of_stack(profile, where.stack);
  const auto at = std::find(frames.rbegin(), frames.rend(), where.blamed);
  if (at == frames.rbegin() || at == frames.rend()) return std::nullopt;
  const profile::Frame& frame = profile.frames[raw(at[-1])];
  const profile::Method& method = profile.method_of(frame);
  const bool is_named = !method.descriptor.empty() || may_be_java(profile, frame);
  if (!is_named || method.is_own || method.name.starts_with("java.lang.invoke."))
    return std::nullopt;
  return at[-1];
}

bool have_same_lines(const profile::Profile& profile, StackId one, StackId other) {
  const auto line_of = [&](FrameIndex index) {
    const profile::Frame& frame = profile.frames[raw(index)];
    return std::pair(std::string_view(profile.method_of(frame).signature), frame.line);
  };
  return std::ranges::equal(frames_of_stack(profile, one), frames_of_stack(profile, other), {},
                            line_of, line_of);
}

std::string short_name(std::string_view name) {
  const std::size_t method = name.rfind('.', name.find('('));
  if (method == std::string_view::npos || method == 0) return std::string(name);
  return std::string(name.substr(name.rfind('.', method - 1) + 1));
}

std::string class_of(const profile::Method& method) {
  return method.name.substr(0, method.name.rfind('.'));
}

std::string package_of(const profile::Method& method) {
  const std::string holder = class_of(method);
  const std::size_t end = holder.rfind('.');
  return end == std::string::npos ? "" : holder.substr(0, end);
}

// A lambda's own class only forwards the call, and has no source.
bool is_outside_jdk(std::string_view name) {
  return !starts_with_any(name, {"java.", "javax.", "jdk.", "sun.", "com.sun."}) &&
         !contains(name, "$$Lambda.");
}

bool is_java(const profile::Frame& frame) {
  return frame.kind == Kind::interpreted || frame.kind == Kind::c1 || frame.kind == Kind::c2 ||
         frame.kind == Kind::inlined;
}

bool may_be_java(const profile::Profile& profile, const profile::Frame& frame) {
  if (frame.kind != Kind::none) return is_java(frame) || frame.kind == Kind::compiled;
  const std::string& name = profile.method_of(frame).name;
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot == 0 || name.find_first_of("[/: ") != std::string::npos)
    return false;
  const std::size_t type = name.rfind('.', dot - 1) + 1;
  return (name[type] >= 'A' && name[type] <= 'Z') || contains(name, "$");
}

Blame::Blame(const profile::Profile& profile, Libraries libraries)
    : blamed_(profile.stacks.size()) {
  std::vector<Rank> ranks;
  for (const profile::Method& method : profile.methods) {
    const bool is_named = !method.name.starts_with('[');
    const Rank of_library = libraries == Libraries::as_own ? Rank::own : Rank::library;
    ranks.push_back(method.is_own                 ? Rank::own
                    : !is_named                   ? Rank::other
                    : is_outside_jdk(method.name) ? of_library
                                                  : Rank::jdk);
  }
  const bool has_native_memory =
      std::ranges::any_of(profile.events, is_native_memory, &profile::Event::kind);
  std::vector<Blamed> of_place;
  for (const profile::Place& place : profile.places) {
    Blamed& best = of_place.emplace_back();
    for (std::uint32_t i = place.first_frame; i < place.first_frame + place.frame_count; ++i) {
      const profile::Frame& frame = profile.frames[i];
      const Rank rank = may_be_java(profile, frame) ? ranks[raw(frame.method)] : Rank::other;
      if (rank >= best.rank) best = {FrameIndex(i), rank};
    }
  }
  // A call of the allocator with no Java frame belongs to the function that wanted the memory.
  const auto is_allocator = [&](PlaceId id) {
    return profile.places[raw(id)].kind == recording::PlaceKind::allocator_call ||
           starts_with_any(
               profile.method_of(profile.frames_of(id).front()).name,
               {"operator new", "os::malloc", "os::realloc", "AllocateHeap", "ReallocateHeap"});
  };
  for (std::size_t i = 0; i < of_place.size(); ++i) {
    if (has_native_memory && is_allocator(PlaceId(i))) of_place[i].rank = Rank::allocator;
  }
  for (std::size_t i = 1; i < blamed_.size(); ++i) {
    const Blamed here = of_place[raw(profile.stacks[i].place)];
    const Blamed above = blamed_[raw(profile.stacks[i].parent)];
    blamed_[i] = here.rank >= above.rank || profile.stacks[i].parent == StackId{} ? here : above;
  }
}

bool is_ordered_store(const profile::Profile& profile, StackId stack) {
  constexpr int longest_way_in = 64;
  for (int passed = 0; stack != StackId{} && passed < longest_way_in;
       stack = profile.stacks[raw(stack)].parent) {
    const auto frames = profile.frames_of(profile.stacks[raw(stack)].place);
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame, ++passed) {
      const std::string& name = profile.method_of(*frame).name;
      if (!is_in_atomics(name)) return false;
      if (names_ordered_store(name)) return true;
    }
  }
  return false;
}

bool is_bulk_access(const profile::Profile& profile, StackId stack) {
  const profile::Frame& leaf = profile.frames_of(profile.stacks[raw(stack)].place).back();
  const std::string& name = profile.method_of(leaf).name;
  if (leaf.kind == Kind::stub) return contains(name, "arraycopy") || contains(name, "fill");
  return starts_with_any(name, {"java.util.Arrays.fill", "java.util.Arrays.copyOf"});
}

}  // namespace jitsight::analysis
