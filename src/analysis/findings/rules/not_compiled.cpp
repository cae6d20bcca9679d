// A hot method that stays in the interpreter or in C1's code, for a reason that the JVM shows.
#include "analysis/findings/jit_options.h"
#include "analysis/findings/rules.h"

namespace jitsight::analysis {
namespace {

using recording::PlaceKind;

// HugeMethodLimit, which only a debug build can change (share/runtime/globals.hpp).
constexpr std::uint64_t huge_method_bytes = 8000;
// The parts of their time that C2's code typically saves.
constexpr double gain_over_interpreter = 0.9, gain_over_c1 = 0.5;

struct Tiers {
  double removable() const {
    return gain_over_interpreter * double(interpreted) +
           gain_over_c1 * double(slow.weight - interpreted);
  }

  Tally slow;
  std::uint64_t interpreted = 0, optimized = 0;
};

struct Obstacle {
  std::string reason, why, fix;
  bool is_for_all = false;
  Evidence evidence{};
};

std::optional<Obstacle> obstacle_for_all(const profile::Profile& profile,
                                         const JitOptions& options) {
  const recording::Progress& last = profile.sources.back().progress;
  if (last.code_cache_limit > 0 &&
      last.code_cache_peak >= last.code_cache_limit - last.code_cache_limit / 20) {
    return Obstacle{"code-cache-full",
                    fmt::format("The code cache has filled {} of its {}, so compiled code is "
                                "thrown away or never made.",
                                describe_weight(last.code_cache_peak, WeightUnit::bytes),
                                describe_weight(last.code_cache_limit, WeightUnit::bytes)),
                    "Raise -XX:ReservedCodeCacheSize.",
                    true,
                    {{"size", last.code_cache_peak}, {"limit", last.code_cache_limit}}};
  }
  if (options.flag("UseCompiler") == 0U)
    return Obstacle{"interpreter-only", "The JVM's compilers are switched off, as by -Xint.",
                    "Remove that option.", true};
  if (const auto level = options.flag("TieredStopAtLevel");
      level && *level < 4 && options.flag("TieredCompilation") == 1U) {
    return Obstacle{
        "tier-limit",
        fmt::format("-XX:TieredStopAtLevel={} switches off C2, the optimizing compiler.", *level),
        "Remove that option. Some IDEs and build tools add it for a quicker start.", true};
  }
  return std::nullopt;
}

std::optional<Obstacle> obstacle_of(const Program& program, const JitOptions& options,
                                    MethodId id) {
  const profile::Method& method = program.with_body(id);
  const std::uint64_t bytes = method.body.bytecodes.size();
  if (bytes > huge_method_bytes && options.flag("DontCompileHugeMethods") == 1U) {
    return Obstacle{"too-large",
                    fmt::format("It has {} bytes of bytecode, and the JIT compiles none over {}.",
                                grouped(bytes), grouped(huge_method_bytes)),
                    "Split it into smaller methods, or run with -XX:-DontCompileHugeMethods.",
                    false,
                    {{"size", bytes}, {"limit", huge_method_bytes}}};
  }
  if (options.excludes(method))
    return Obstacle{"excluded", "-XX:CompileCommand excludes it from compilation.",
                    "Remove that directive."};

  const recording::MethodState& state = program.state_of(id);
  if (!state.refused_by_c2 && !state.refused_for_osr) return std::nullopt;
  return Obstacle{"given-up",
                  state.refused_by_c2 ? "The JVM has marked it as not compilable by C2: the "
                                        "compiler gave up, or a file of directives excludes it."
                                      : "C2 has given up on compiling its running loop.",
                  "Move the hot loop into a small method of its own. -XX:+PrintCompilation shows "
                  "the compiler's reason."};
}

std::map<std::uint32_t, Tiers> find_tiers(const Subject& subject) {
  const Program& program = subject.program;
  std::map<std::uint32_t, Tiers> methods;
  for (const Sampled& sampled : subject.stacks) {
    // The interpreter's stubs and adapters are a part of being interpreted.
    const profile::Place& leaf = program.leaf_of(sampled.stack);
    const profile::Place& place =
        leaf.kind == PlaceKind::stub ? program.leaf_of(program.parent_of(sampled.stack)) : leaf;
    if (place.kind != PlaceKind::interpreted && (&place != &leaf || !place.is_compiled())) continue;
    const auto frame = program.compiled_frame(place);
    if (!frame) continue;
    Tiers& tiers = methods[program.method_number(*frame)];
    if (place.kind == PlaceKind::c2) {
      tiers.optimized += sampled.weight;
      continue;
    }
    tiers.slow.add(program, sampled, *frame);
    if (place.kind == PlaceKind::interpreted) tiers.interpreted += sampled.weight;
  }
  return methods;
}

Finding finding_of(const Subject& subject, const Tiers& tiers, const Obstacle& obstacle) {
  Finding finding =
      subject.finding("not-compiled", tiers.slow.where, tiers.removable(), tiers.slow.samples);
  const bool is_interpreted = 2 * tiers.interpreted > tiers.slow.weight;
  const std::string subject_name =
      obstacle.is_for_all ? "Hot code" : short_name(subject.program.method(*finding.at).name);
  finding.call.reset();
  finding.spans_method = true;
  finding.title = subject_name + (is_interpreted ? " stays in the interpreter"
                                                 : " stays in C1's code, and is never optimized");
  finding.why =
      fmt::format("{} It took {} there.", obstacle.why, percent(tiers.slow.weight, subject.whole));
  finding.fix = obstacle.fix;
  finding.figures.front().value = "about " + finding.figures.front().value;
  finding.evidence.insert(finding.evidence.end(),
                          {{"reason", obstacle.reason},
                           {"tier", std::string(is_interpreted ? "interpreted" : "c1")},
                           {"time_share", share(tiers.slow.weight, subject.whole)}});
  finding.evidence.insert(finding.evidence.end(), obstacle.evidence.begin(),
                          obstacle.evidence.end());
  return finding;
}

}  // namespace

std::vector<Finding> not_compiled_rule(const Subject& subject) {
  const JitOptions options(subject.profile);
  if (!subject.has_cpu_time || !options.flag("UseCompiler")) return {};
  const auto for_all = obstacle_for_all(subject.profile, options);

  std::vector<Finding> findings;
  Tiers held_back;
  std::uint64_t heaviest = 0;
  for (const auto& [number, tiers] : find_tiers(subject)) {
    if (tiers.slow.weight <= 3 * tiers.optimized) continue;
    const auto obstacle = obstacle_of(subject.program, options,
                                      subject.program.frame(tiers.slow.where.blamed).method);
    if (obstacle && subject.stands_out(tiers.removable(), tiers.slow.samples) &&
        (!for_all || obstacle->reason != "given-up")) {
      findings.push_back(finding_of(subject, tiers, *obstacle));
    } else {
      held_back.slow.absorb(tiers.slow);
      held_back.interpreted += tiers.interpreted;
      if (tiers.slow.weight <= heaviest) continue;
      heaviest = tiers.slow.weight;
      held_back.slow.where = tiers.slow.where;
    }
  }
  // Some code is always on its way to being compiled.
  constexpr double least_share_for_all = 0.1;
  if (for_all && subject.stands_out(held_back.slow) &&
      share(held_back.slow.weight, subject.whole) >= least_share_for_all)
    findings.push_back(finding_of(subject, held_back, *for_all));
  return findings;
}

}  // namespace jitsight::analysis
