#include <nlohmann/json.hpp>
#include <numeric>

#include "export/json/parts.h"

namespace jitsight::exports {

void add_trust(Json& event, const analysis::Report& report, const analysis::TrustSummary& trust) {
  constexpr std::size_t most_listed = 100;
  const auto shares_of = [](const analysis::TrustWeights& weights) {
    const std::uint64_t whole = std::reduce(weights.begin(), weights.end());
    Json shares;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      shares[std::string(name_of(profile::Trust(i)))] = analysis::share(weights[i], whole);
    }
    return shares;
  };
  const std::uint64_t whole = std::reduce(trust.all.begin(), trust.all.end());
  event["trust"] = shares_of(trust.all);
  event["compiled_trust"] = shares_of(trust.compiled);
  event["repairs"] = Json::array();
  event["doubts"] = Json::array();
  for (const auto& repair :
       std::span(trust.repairs).first(std::min(trust.repairs.size(), most_listed))) {
    Json& entry = event["repairs"].emplace_back();
    entry["from"] = report.labels.text(repair.from);
    entry["to"] = report.labels.text(repair.to);
    entry["share"] = analysis::share(repair.weight, whole);
  }
  for (const auto& doubt :
       std::span(trust.doubts).first(std::min(trust.doubts.size(), most_listed))) {
    Json& entry = event["doubts"].emplace_back();
    entry["method"] = report.labels.text(doubt.method);
    entry["candidates"] = Json::array();
    for (const MethodId method : doubt.candidates) {
      entry["candidates"].push_back(report.profile.methods[raw(method)].name);
    }
    entry["share"] = analysis::share(doubt.weight, whole);
  }
}

}  // namespace jitsight::exports
