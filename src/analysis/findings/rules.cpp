#include "analysis/findings/rules.h"

namespace jitsight::analysis {
namespace {

// These say that a line is costly. Another rule on that line says why.
bool is_symptom(const Finding& finding) {
  return finding.rule == "allocation" || finding.rule == "redundant-work" ||
         finding.rule == "costly-object";
}

bool explains(const Program& program, const Finding& cause, const Finding& other) {
  if (!cause.at || !other.at) return false;
  const bool is_same_place =
      cause.spans_method || other.spans_method
          ? program.method_number(*cause.at) == program.method_number(*other.at)
          : program.line_number(*cause.at) == program.line_number(*other.at);
  if (!is_same_place || cause.event == other.event) return false;
  if (cause.rule == other.rule) return true;
  const bool is_about_memory = cause.rule == "exceptions" || cause.rule == "repeated-setup" ||
                               cause.rule == "string-building" || cause.rule == "boxing" ||
                               cause.rule == "collection-growth" || cause.rule == "reflection" ||
                               cause.rule == "heap-leak";
  return other.rule == "allocation" ? is_about_memory
                                    : is_symptom(other) && cause.rule == "linear-search";
}

// Time says the most about a cause, so its finding stands for those of the other events.
int standing_of(const Program& program, const Finding& finding) {
  const SampleKind kind = program.profile.events[finding.event].kind;
  return is_symptom(finding)                                             ? 0
         : kind == SampleKind::cpu_time || kind == SampleKind::wall_time ? 2
                                                                         : 1;
}

void add_confirmation(const Program& program, Finding& cause, const Finding& other) {
  const std::string& event = program.profile.events[other.event].name;
  const std::string key = "share_of_" + event;
  if (std::ranges::count(cause.evidence, key, &Field::key) > 0) return;
  cause.evidence.push_back({key, other.share});
  if (other.figures.front().of != cause.figures.front().of)
    cause.figures.push_back(other.figures.front());
  cause.stake = std::max(cause.stake, other.stake);
}

}  // namespace

std::vector<Finding> apply_rules(const Report& report) {
  const Program program(report);
  std::vector<Finding> all;
  for (std::size_t i = 0; i < report.profile.events.size(); ++i) {
    const Subject subject(program, i);
#define JITSIGHT_RULE(name) std::ranges::move(name##_rule(subject), std::back_inserter(all));
#include "analysis/findings/rules.def"
#undef JITSIGHT_RULE
  }

  std::ranges::stable_sort(all, std::greater(), [&](const Finding& finding) {
    return std::pair(standing_of(program, finding), finding.stake);
  });
  std::vector<Finding> causes;
  for (Finding& finding : all) {
    const auto cause = std::ranges::find_if(
        causes, [&](const Finding& one) { return explains(program, one, finding); });
    if (cause != causes.end()) {
      add_confirmation(program, *cause, finding);
    } else if (causes.size() < max_findings) {
      causes.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(causes, std::greater(), &Finding::stake);
  return causes;
}

}  // namespace jitsight::analysis
