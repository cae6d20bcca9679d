// A method whose compiled code is thrown away again and again.
#include "analysis/findings/rules.h"

namespace jitsight::analysis {
namespace {

using recording::PlaceKind;

// While it warms up, a method passes through two tiers, each also for a running loop, and may do so
// twice.
constexpr std::size_t least_compilations = 9, least_late_compilations = 4;
constexpr std::uint16_t first_half = 0x00ff;
// The part of its time that optimized code typically saves, over the interpreter and C1's profiling
// code.
constexpr double gain = 0.75;

struct Compilations {
  // Those that were first seen in the second half of the recording.
  std::size_t late() const {
    return std::ranges::count_if(
        slices, [](const auto& entry) { return (entry.second & first_half) == 0; });
  }

  std::map<std::uint32_t, std::uint16_t> slices;  // By compile id.
  Tally slow;
  double removable = 0;
};

// By the method's number. Two JVMs would give out the same compile ids.
std::map<std::uint32_t, Compilations> find_compilations(const Subject& subject) {
  const Program& program = subject.program;
  std::vector<std::uint16_t> of_stack(subject.profile.stacks.size()),
      of_place(subject.profile.places.size());
  for (const Sampled& sampled : subject.stacks) of_stack[raw(sampled.stack)] = sampled.slices;
  for (std::size_t i = of_stack.size() - 1; i > 0; --i) {
    of_stack[raw(subject.profile.stacks[i].parent)] |= of_stack[i];
    of_place[raw(subject.profile.stacks[i].place)] |= of_stack[i];
  }

  std::map<std::uint32_t, Compilations> methods;
  for (std::size_t i = 0; i < of_place.size(); ++i) {
    const profile::Place& place = subject.profile.places[i];
    if (of_place[i] == 0 || !place.is_compiled() || place.compile_id == 0) continue;
    if (const auto frame = program.compiled_frame(place))
      methods[program.method_number(*frame)].slices[place.compile_id] |= of_place[i];
  }
  return methods;
}

// The time in the JVM's deoptimization is all removable.
void add_time(const Subject& subject, std::map<std::uint32_t, Compilations>& methods) {
  constexpr int most_frames = 64;
  const Program& program = subject.program;
  for (const Sampled& sampled : subject.stacks) {
    StackId stack = sampled.stack;
    bool deoptimizes = false;
    for (int i = 0; i < most_frames && stack != StackId{} &&
                    !is_java(program.frame(FrameIndex(program.leaf_of(stack).first_frame)));
         ++i) {
      deoptimizes |= program.method(FrameIndex(program.leaf_of(stack).first_frame))
                         .name.starts_with("Deoptimization::");
      stack = program.parent_of(stack);
    }
    const profile::Place& place = program.leaf_of(stack);
    const auto frame = program.compiled_frame(place);
    const auto method = frame ? methods.find(program.method_number(*frame)) : methods.end();
    if (method == methods.end()) continue;
    if (!deoptimizes && (place.kind == PlaceKind::c2 || stack != sampled.stack)) continue;
    method->second.slow.add(program, sampled, *frame);
    method->second.removable += double(sampled.weight) * (deoptimizes ? 1 : gain);
  }
}

Finding finding_of(const Subject& subject, const Compilations& method) {
  const Program& program = subject.program;
  Finding finding =
      subject.finding("deopt-loop", method.slow.where, method.removable, method.slow.samples);
  const recording::MethodState& state = program.state_of(program.frame(*finding.at).method);
  finding.call.reset();
  finding.spans_method = true;
  finding.figures.front().value = "about " + finding.figures.front().value;
  finding.title =
      fmt::format("{} is compiled again and again", short_name(program.method(*finding.at).name));
  finding.why = fmt::format(
      "It was sampled in {} compilations, {} of them new in the second half of the recording, and "
      "runs unoptimized between them.",
      method.slices.size(), method.late());
  finding.fix =
      "Look for what discards its code: a MutableCallSite or SwitchPoint that changes, or classes "
      "that are redefined.";
  finding.evidence.insert(
      finding.evidence.end(),
      {{"compilations", std::uint64_t{method.slices.size()}}, {"reason", nullptr}});
  // Fewer traps than that cannot be what discards it.
  if (4 * state.traps >= method.slices.size() || state.traps == UINT8_MAX) {
    finding.evidence.back().value = state.trap_reason;
    finding.why += fmt::format(" The JVM counted {} traps for {}.", state.traps, state.trap_reason);
    finding.fix =
        "It keeps meeting a branch, class or value that it had not seen. Move the rare cases into "
        "methods of their own, or warm them up at the start.";
  }
  return finding;
}

}  // namespace

std::vector<Finding> deopt_loop_rule(const Subject& subject) {
  const auto& sources = subject.profile.sources;
  const auto is_other_jvm = [&](const profile::Source& source) {
    return source.process.pid != sources.front().process.pid;
  };
  if (!subject.has_cpu_time || std::ranges::any_of(sources, is_other_jvm)) return {};

  auto methods = find_compilations(subject);
  std::size_t all_late = 0;
  for (const auto& [number, method] : methods) all_late += method.late();
  std::erase_if(methods, [](const auto& entry) {
    return entry.second.slices.size() < least_compilations ||
           entry.second.late() < least_late_compilations;
  });
  if (methods.empty()) return {};
  add_time(subject, methods);

  const auto compiling =
      double(subject.program.report.summaries[subject.index].activities[raw(Activity::jit)]);
  std::vector<Compilations*> ranked;
  for (auto& [number, method] : methods) {
    method.removable += compiling * share(method.late(), all_late);
    if (method.slow.weight > 0) ranked.push_back(&method);
  }
  std::ranges::stable_sort(ranked, std::greater(), &Compilations::removable);
  ranked.resize(std::min(ranked.size(), max_findings));

  // The callers of such a method have inlined it, and go when it does.
  std::vector<Finding> findings;
  for (Compilations* method : ranked) {
    if (method->removable == 0) continue;
    for (const FrameIndex frame : frames_of_stack(subject.profile, method->slow.where.stack)) {
      const auto caller = methods.find(subject.program.method_number(frame));
      if (caller != methods.end() && &caller->second != method &&
          caller->second.removable <= method->removable)
        method->removable += std::exchange(caller->second.removable, 0);
    }
    if (subject.stands_out(method->removable, method->slow.samples))
      findings.push_back(finding_of(subject, *method));
  }
  return findings;
}

}  // namespace jitsight::analysis
