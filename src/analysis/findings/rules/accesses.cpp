// What the events that watch accesses have found, on the own lines that lead there.
#include <set>

#include "analysis/findings/rules.h"
#include "base/bytecodes.h"

namespace jitsight::analysis {
namespace {

// The compiler reloads a field or a length that it cannot prove constant. That is a cheap hit in
// the cache, and nothing in the source asks for it.
bool reloads_constant(const Program& program, StackId stack) {
  const profile::Frame& frame = program.frame(innermost_frame(program.leaf_of(stack)));
  const std::string& bytes = program.with_body(frame.method).body.bytecodes;
  if (std::size_t(frame.bci) >= bytes.size()) return false;
  const Opcode opcode =
      split_bytecodes(std::string_view(bytes).substr(frame.bci, 1)).front().opcode;
  const bool is_of_this =
      frame.bci > 0 &&
      split_bytecodes(std::string_view(bytes).substr(frame.bci - 1, 1)).front().opcode ==
          Opcode::aload_0;
  return opcode == Opcode::getstatic || opcode == Opcode::arraylength ||
         (opcode == Opcode::getfield && is_of_this);
}

struct Waste {
  Tally tally;
  double time = 0;
  FrameIndex access{};
};

Finding finding_of(const Subject& subject, const char* rule, const ObjectFinding& found,
                   std::uint64_t weight) {
  const ObjectReport& objects = *subject.program.report.objects[subject.index];
  Finding finding =
      subject.finding(rule, subject.program.blame.of(found.second.stack), 0, found.samples);
  finding.share = share(weight, objects.weight);
  finding.stake = finding.share * subject.program.cpu_part / 2;
  finding.figures = {{rough_percent(finding.share), fmt::format("of the {}", objects.metric)}};
  finding.evidence.push_back({"member", name_of(subject.profile.members[raw(found.member)])});
  if (found.first)
    finding.stacks.push_back(
        {objects.kind == profile::ObjectKind::false_sharing ? "the other store" : "allocated",
         found.first});
  return finding;
}

}  // namespace

std::vector<Finding> redundant_work_rule(const Subject& subject) {
  constexpr std::uint64_t least_pairs = 10;
  constexpr double least_time = 0.02;
  constexpr const char* words[][3] = {
      {"Values are stored, and overwritten unread",
       "stores there were overwritten before this thread read them",
       "Unless another thread reads them, store only the last value, or compute it when it is "
       "needed."},
      {"Values are stored that were there already",
       "stores there wrote what this thread had last written",
       "Keep the result, and compute it again only when its inputs change."},
      {"Unchanged data is read again and again", "loads there read what this thread had last read",
       "If it repeats a search or a computation, keep the result or use a better data structure."}};
  const auto& report = subject.program.report.wastes[subject.index];
  if (!report || !report->has_enough_verdicts() || !report->knows_time) return {};

  const Program& program = subject.program;
  const Blame in_libraries(subject.profile, Blame::Libraries::as_own);
  std::map<std::uint64_t, Waste> by_methods;
  for (const profile::Verdict& verdict : subject.event.verdicts) {
    const StackId stack =
        report->kind == profile::WasteKind::dead_store ? verdict.first : verdict.second;
    if (!verdict.wasted ||
        (report->kind == profile::WasteKind::redundant_load && reloads_constant(program, stack)))
      continue;
    const FrameIndex at = program.blame.frame_of(stack), access = in_libraries.frame_of(stack);
    Waste& waste = by_methods[pair_key(program.method_number(at), program.method_number(access))];
    waste.tally.add(program, {.stack = stack, .weight = verdict.weight, .samples = 1}, at);
    waste.time += verdict.time_weight;
    waste.access = in_libraries.frame_of(waste.tally.where.stack);
  }

  std::vector<Finding> findings;
  const auto& [title, what, fix] = words[raw(report->kind)];
  for (const auto& [methods, waste] : by_methods) {
    // A little on each line of a long method is no one cause.
    const bool is_in_one_place = 4 * waste.tally.weight_of_line() >= waste.tally.weight;
    if (waste.tally.samples < least_pairs || waste.time < least_time || !is_in_one_place) continue;
    Finding& finding = findings.emplace_back(subject.finding("redundant-work", waste.tally));
    finding.stake = waste.time * program.cpu_part;
    finding.spans_method = true;
    finding.figures = {{"up to " + rough_percent(waste.time), "of the time in Java code"}};
    finding.basis = counted(waste.tally.samples, "verdict");
    finding.title = title;
    finding.why = fmt::format("{} watched {}.", waste.tally.samples, what);
    if (waste.access != *finding.at)
      finding.why += fmt::format(" They are in {}.", program.report.describe_line(waste.access));
    finding.fix = fix;
    finding.evidence.push_back({"time_at_stake", waste.time});
  }
  return findings;
}

std::vector<Finding> costly_access_rule(const Subject& subject) {
  constexpr double least_share = 0.1;
  constexpr std::uint64_t least_samples = 8;
  const auto& objects = subject.program.report.objects[subject.index];
  if (!objects || objects->kind == profile::ObjectKind::reuse || objects->has_nothing_to_find())
    return {};

  const bool is_numa = objects->kind == profile::ObjectKind::numa;
  std::vector<Finding> findings;
  std::set<std::string> seen;
  for (const ObjectFinding& found : is_numa ? objects->sites : objects->findings) {
    const std::uint64_t weight = is_numa ? found.mismatch : found.weight;
    const profile::Member& member = subject.profile.members[raw(found.member)];
    const std::string name = name_of(member);
    if (found.samples < least_samples || share(weight, objects->weight) < least_share ||
        member.type == "[unknown]")
      continue;
    if (objects->kind == profile::ObjectKind::false_sharing &&
        (!found.both_ways || !seen.insert(member.type).second))
      continue;

    Finding& finding = findings.emplace_back(
        finding_of(subject, is_numa ? "remote-memory" : "costly-object", found, weight));
    if (is_numa) {
      finding.title = member.type + " is used from another NUMA node";
      finding.why = fmt::format(
          "Its pages are mostly on node {}, and {} of the accesses came from elsewhere.",
          found.page_node, percent(found.mismatch, found.weight));
      finding.fix = "Let the threads that use it allocate and fill it, and run with -XX:+UseNUMA.";
    } else if (objects->kind == profile::ObjectKind::objects) {
      finding.title = "Accesses to " + name + " are costly";
      finding.why = fmt::format("They have this much of the {} that was sampled.", objects->metric);
      finding.fix =
          "Visit the objects in the order of their addresses, or keep the hot fields together in "
          "arrays.";
    } else {
      finding.rule = "false-sharing";
      finding.title = fmt::format("{} and {} share a cache line",
                                  name_of(subject.profile.members[raw(found.first_member)]), name);
      finding.why = fmt::format(
          "Two threads write them, {} bytes apart, so each store takes the line from the other.",
          found.distance);
      finding.fix = "Put 64 bytes between them, or let each thread keep its value in a local.";
      finding.evidence.push_back({"bytes_apart", std::uint64_t{found.distance}});
    }
  }
  return findings;
}

}  // namespace jitsight::analysis
