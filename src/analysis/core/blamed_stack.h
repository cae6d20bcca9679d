// Which frame of a stack a developer would look at, and what the stack says about its leaf.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace jitsight::analysis {

// An index in Profile::frames.
enum class FrameIndex : std::uint32_t {};

struct BlamedStack {
  StackId stack{};
  FrameIndex blamed{};  // See `Blame`.
  bool own = false;     // The blamed frame is the developer's.
};

// From root to leaf.
std::vector<FrameIndex> frames_of_stack(const profile::Profile& profile, StackId stack);

// The frame after the blamed one, if that leaves the user's code.
std::optional<FrameIndex> library_call_of(const profile::Profile& profile,
                                          const BlamedStack& where);

// Whether the two stacks have the same methods and lines, whatever their tiers and instructions.
bool have_same_lines(const profile::Profile& profile, StackId one, StackId other);

// "java.util", or "" for the unnamed package.
std::string package_of(const profile::Method& method);

// "Orders.load", without its package.
std::string short_name(std::string_view name);
// "java.util.HashMap$Node"
std::string class_of(const profile::Method& method);

// The frame that a developer would look at for each stack: the innermost of their own, or else of a
// library, or else of the JDK, or else the leaf.
class Blame {
 public:
  // The accesses of the waste and object events mean little away from their instructions.
  enum class Libraries : std::uint8_t { apart, as_own };

  explicit Blame(const profile::Profile& profile, Libraries libraries = Libraries::apart);

  BlamedStack of(StackId stack) const { return {stack, frame_of(stack), is_own(stack)}; }
  FrameIndex frame_of(StackId stack) const { return blamed_[raw(stack)].frame; }
  bool is_own(StackId stack) const { return blamed_[raw(stack)].rank == Rank::own; }

 private:
  enum class Rank : std::uint8_t { allocator, other, jdk, library, own };
  struct Blamed {
    FrameIndex frame{};
    Rank rank = Rank::other;
  };

  std::vector<Blamed> blamed_;
};

bool is_java(const profile::Frame& frame);
// Also for other profilers' frames, which may have only their names to tell by.
bool may_be_java(const profile::Profile& profile, const profile::Frame& frame);

// Whether a Java method is the program's or a library's, as against the JDK's.
bool is_outside_jdk(std::string_view name);

// Whether the access is one of the JDK's stores for other threads to read, such as lazySet. Its
// instruction is that of a plain store, so only its frames can tell.
bool is_ordered_store(const profile::Profile& profile, StackId stack);

// Whether the access is part of copying or filling an array.
bool is_bulk_access(const profile::Profile& profile, StackId stack);

}  // namespace jitsight::analysis
