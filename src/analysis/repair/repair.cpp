#include "analysis/repair/repair.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <thread>
#include <utility>

#include "analysis/repair/field_blame.h"
#include "base/id_map.h"
#include "base/text.h"

namespace jitsight::analysis {
namespace {

using profile::Place;
using profile::Profile;

// Enough for every instruction of a method that has 20,000.
constexpr std::size_t max_steps_per_code = 500'000'000;

// How a stack's pc relates to the instruction that took the time.
enum class Moment : std::uint8_t {
  after,    // A timer or a counter interrupted the code.
  during,   // The instruction faulted, or its access was sampled.
  trapped,  // The instruction before it touched a watched address.
  called,   // It is a return address, from a stub or C function that has no record.
};

struct Explanation {
  std::vector<profile::Frame> frames;
  std::vector<MethodId> candidates;
  std::uint32_t offset;
  profile::Trust trust;
};

struct Question {
  std::uint32_t code;
  PlaceId place;
  Moment moment;
  MethodId callee;
  PlaceId answer;
  FieldUse field;
  std::optional<Explanation> finding{};
};

// Collects the places first, so that each piece of code is decoded once, on any core.
class Questions {
 public:
  explicit Questions(Profile& profile) : profile_(profile) {}

  bool is_open(PlaceId id) const {
    const Place& place = profile_.places[raw(id)];
    if (place.code == 0 || place.at_call) return false;
    // Without the list of its callees, a cheap method would get the time of one that is missing.
    return !place.coarse || profile_.codes[place.code - 1].is_coarse;
  }

  std::uint32_t ask(PlaceId place, Moment moment, MethodId callee = {}, FieldUse field = {}) {
    return indices_.intern(pair_key(raw(place), raw(moment)), [&] {
      questions_.push_back({profile_.places[raw(place)].code, place, moment, callee, place, field});
      return std::uint32_t(questions_.size());
    }) - 1;
  }

  void answer_all() {
    std::vector<std::vector<Question*>> by_code(profile_.codes.size());
    for (Question& question : questions_) by_code[question.code - 1].push_back(&question);
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      Operations operations(profile_);
      for (std::size_t code = next++; code < by_code.size(); code = next++) {
        if (by_code[code].empty()) continue;
        const Blamer blamer(profile_.codes[code], operations);
        // An answer may take a pass over the code. The places left over keep their records.
        const std::size_t steps =
            1 + blamer.flow().instructions().size() + blamer.inlining().sites().size();
        by_code[code].resize(std::min(by_code[code].size(), max_steps_per_code / steps));
        for (Question* question : by_code[code]) question->finding = examine(blamer, *question);
      }
    };
    constexpr unsigned most_threads = 8;
    std::vector<std::future<void>> others;
    for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), most_threads); ++i) {
      others.push_back(std::async(work));
    }
    work();
    for (std::future<void>& other : others) other.get();
    for (Question& question : questions_) {
      if (question.finding)
        question.answer = add_place(question.place, *std::exchange(question.finding, {}));
    }
  }

  PlaceId answer_to(std::uint32_t question) const { return questions_[question].answer; }

 private:
  std::optional<Explanation> examine(const Blamer& blamer, const Question& question) const {
    const CodeFlow& flow = blamer.flow();
    const auto next = flow.starting_at(std::int64_t(profile_.places[raw(question.place)].offset));
    if (!next || (*next == 0 && question.moment >= Moment::trapped)) return std::nullopt;
    const CodeFlow::Index index = question.moment == Moment::after    ? flow.culprit_before(*next)
                                  : question.moment == Moment::during ? *next
                                                                      : *next - 1;
    const bool is_call = question.moment == Moment::called;
    // Otherwise a signal handler runs on top of it.
    if (is_call && flow[index].flow != Flow::call) return std::nullopt;

    Origin blame = blamer.blame(index, is_call ? profile_.methods[raw(question.callee)].name : "");
    blame = blame_on_field(blamer.inlining(), std::move(blame), question.field);
    const profile::Kind kind = profile_.frames_of(question.place).front().kind;
    Explanation found{blamer.frames_of(index, blame, kind), std::move(blame.candidates),
                      flow[index].offset, blame.trust};
    // With nothing inlined, only the line is in question.
    if (blamer.inlining().copies().size() == 1 && blame.trust != profile::Trust::coarse)
      found.trust = found.frames.back().trust = profile::Trust::exact;
    return found;
  }

  PlaceId add_place(PlaceId original, Explanation found) {
    Place place = profile_.places[raw(original)];
    place.first_frame = profile_.frames.size();
    place.frame_count = found.frames.size();
    place.offset = found.offset;
    place.trust = found.trust;
    place.original = original;
    profile_.frames.insert(profile_.frames.end(), found.frames.begin(), found.frames.end());
    profile_.places.push_back(place);
    const auto id = PlaceId(profile_.places.size() - 1);
    if (!found.candidates.empty()) profile_.candidates[id] = std::move(found.candidates);
    return id;
  }

  Profile& profile_;
  IdMap<std::uint32_t> indices_;
  std::vector<Question> questions_;
};

struct Change {
  StackId stack;
  std::uint32_t question;
};

bool has_no_skid(std::string_view event) {
  return contains(event, "faults") ||
         (contains(event, "precise=") && !contains(event, "precise=0"));
}

profile::Frame leaf_of(const Profile& profile, StackId stack) {
  return profile.frames_of(profile.stacks[raw(stack)].place).front();
}

FieldUse field_of(const Profile& profile, MemberId id, bool writes) {
  const profile::Member& member = profile.members[raw(id)];
  const bool is_field = member.kind == MemberKind::field || member.kind == MemberKind::static_field;
  return {is_field ? std::string_view(member.field) : "", writes};
}

// The stack below any frames of the kernel, or 0 under more than it gives by default.
StackId user_part(const Profile& profile, StackId stack) {
  constexpr int most_kernel_frames = 127;
  for (int passed = 0; stack != StackId{} && passed <= most_kernel_frames; ++passed) {
    if (leaf_of(profile, stack).kind != profile::Kind::kernel) return stack;
    stack = profile.stacks[raw(stack)].parent;
  }
  return {};
}

std::vector<Change> ask_about_calls(const Profile& profile, Questions& questions) {
  std::vector<Change> changes;
  for (std::size_t i = 1; i < profile.stacks.size(); ++i) {
    const StackId caller = profile.stacks[i].parent;
    const PlaceId place = profile.stacks[raw(caller)].place;
    if (caller == StackId{} || !questions.is_open(place)) continue;
    const profile::Frame callee = leaf_of(profile, StackId(i));
    if (callee.kind == profile::Kind::kernel) continue;
    changes.push_back({caller, questions.ask(place, Moment::called, callee.method)});
  }
  return changes;
}

// A copy of `stack`, with another place in the frame that `part` ends in.
StackId with_place(Profile& profile, StackId stack, StackId part, PlaceId place) {
  std::vector<PlaceId> places;
  for (; stack != part; stack = profile.stacks[raw(stack)].parent) {
    places.push_back(profile.stacks[raw(stack)].place);
  }
  places.push_back(place);
  stack = profile.stacks[raw(part)].parent;
  for (auto next = places.rbegin(); next != places.rend(); ++next) {
    profile.stacks.push_back({stack, *next});
    stack = StackId(profile.stacks.size() - 1);
  }
  return stack;
}

}  // namespace

void repair_blame(Profile& profile) {
  if (profile.codes.empty()) return;
  Questions questions(profile);
  const std::vector<Change> calls = ask_about_calls(profile, questions);

  // For each stack and each moment but `called`: the index of its change plus one, or 0.
  std::vector<Change> leaves;
  std::vector<std::array<std::uint32_t, 3>> change_of(profile.stacks.size());
  const auto for_each_sample = [&](auto use) {
    for (profile::Event& event : profile.events) {
      const bool is_watched = event.object_kind() >= profile::ObjectKind::reuse;
      const Moment access = is_watched ? Moment::trapped : Moment::during;
      for (recording::Access& row : event.accesses) {
        const MemberId earlier =
            event.object_kind() == profile::ObjectKind::reuse ? row.member : row.first_member;
        if (is_watched) {
          use(row.first, access, change_of[raw(row.first)][raw(access)],
              field_of(profile, earlier, row.writes & row.first_writes));
        }
        use(row.second, access, change_of[raw(row.second)][raw(access)],
            field_of(profile, row.member, row.writes & row.second_writes));
      }
      for (profile::Verdict& verdict : event.verdicts) {
        // Also those that are not wasted, so that filters treat both alike.
        use(verdict.first, Moment::trapped, change_of[raw(verdict.first)][raw(Moment::trapped)],
            FieldUse{});
        if (verdict.wasted)
          use(verdict.second, Moment::trapped, change_of[raw(verdict.second)][raw(Moment::trapped)],
              FieldUse{});
      }
      if (event.has_accesses()) continue;
      const bool is_precise = has_no_skid(event.name);
      for (profile::Sample& sample : event.samples) {
        const Moment moment = is_precise || sample.state.in_kernel ? Moment::during : Moment::after;
        use(sample.stack, moment, change_of[raw(sample.stack)][raw(moment)], FieldUse{});
      }
    }
  };
  for_each_sample([&](StackId stack, Moment moment, std::uint32_t& change, FieldUse field) {
    const StackId part = change == 0 ? user_part(profile, stack) : StackId{};
    const PlaceId place = profile.stacks[raw(part)].place;
    if (part == StackId{} || !questions.is_open(place)) return;
    leaves.push_back(
        {stack, questions.ask(place, part == stack ? moment : Moment::during, {}, field)});
    change = leaves.size();
  });

  questions.answer_all();
  for (Change& leaf : leaves) {
    leaf.stack = with_place(profile, leaf.stack, user_part(profile, leaf.stack),
                            questions.answer_to(leaf.question));
  }
  for (const Change call : calls) {
    profile.stacks[raw(call.stack)].place = questions.answer_to(call.question);
  }
  for_each_sample([&](StackId& stack, Moment, std::uint32_t change, FieldUse) {
    if (change != 0) stack = leaves[change - 1].stack;
  });
}

}  // namespace jitsight::analysis
