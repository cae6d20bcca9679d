#include "export/text/trust.h"

#include <fmt/core.h>

#include <numeric>

#include "export/text/overview.h"

namespace jitsight::exports {
namespace {

using profile::Trust;

constexpr double least_marked_share = 0.2, least_listed_share = 0.005;
constexpr std::size_t most_listed = 5, most_candidates = 4;

std::uint64_t sum_of(const analysis::TrustWeights& weights) {
  return std::reduce(weights.begin(), weights.end());
}

std::string describe_doubt(const analysis::Report& report, const analysis::Doubt& doubt) {
  std::string text = "doubtful: on " + report.labels.text(doubt.method);
  if (doubt.candidates.empty()) return text + ", though no bytecode there fits";
  for (std::size_t i = 0; i < std::min(doubt.candidates.size(), most_candidates); ++i) {
    text +=
        (i == 0 ? ", for one of " : ", ") + report.profile.methods[raw(doubt.candidates[i])].name;
  }
  const std::size_t count = doubt.candidates.size();
  return count > most_candidates ? fmt::format("{} and {} more", text, count - most_candidates)
                                 : text;
}

}  // namespace

std::string describe_trust(const analysis::TrustSummary& trust) {
  const std::uint64_t whole = sum_of(trust.all);
  std::string text = "trust: " + percent(trust.all[raw(Trust::exact)], whole) + " certain (exact)";
  for (const Trust level : {Trust::reported, Trust::repaired, Trust::coarse, Trust::doubtful}) {
    const std::uint64_t weight = trust.all[raw(level)];
    if (weight > 0) text += fmt::format(", {} {}", percent(weight, whole), name_of(level));
  }
  return text;
}

std::string mark_trust(const analysis::TrustWeights& weights) {
  std::string text;
  for (const Trust level : {Trust::doubtful, Trust::coarse, Trust::repaired}) {
    const double part = analysis::share(weights[raw(level)], sum_of(weights));
    if (part < least_marked_share) continue;
    text += text.empty() ? "  (" : ", ";
    text += part >= 0.95 ? std::string(name_of(level))
                         : fmt::format("{:.0f}% {}", 100 * part, name_of(level));
  }
  return text.empty() ? text : text + ")";
}

std::vector<std::string> describe_repairs(const analysis::Report& report,
                                          const analysis::TrustSummary& trust) {
  const std::uint64_t whole = sum_of(trust.all);
  std::vector<std::string> lines;
  const auto add = [&](const auto& items, auto describe) {
    for (const auto& item : std::span(items).first(std::min(items.size(), most_listed))) {
      if (analysis::share(item.weight, whole) < least_listed_share) break;
      lines.push_back(fmt::format("{:>8}  {}", percent(item.weight, whole), describe(item)));
    }
  };
  add(trust.repairs, [&](const analysis::Repair& repair) {
    return "repaired: moved from " + report.labels.text(repair.from) + " to " +
           report.labels.text(repair.to);
  });
  add(trust.doubts, [&](const analysis::Doubt& doubt) { return describe_doubt(report, doubt); });
  return lines;
}

}  // namespace jitsight::exports
