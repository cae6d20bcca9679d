#include "export/text/verification.h"

#include <nlohmann/json.hpp>

#include "export/text/overview.h"

namespace jitsight::exports {
namespace {

using Json = nlohmann::ordered_json;
using analysis::MeasuredShare;

constexpr std::string_view distortions =
    "Un-inlining changes the program. Each call costs a few nanoseconds, which can outweigh a tiny "
    "method. The compiler no longer folds the method's constants, hoists its work out of loops, "
    "vectorises the loop around it, or removes objects that pass through it. The load may also "
    "have changed between the two measurements.";

std::string_view name_of(analysis::Outcome outcome) {
  constexpr std::array<std::string_view, 4> names{"confirmed", "higher", "lower", "inconclusive"};
  return names[raw(outcome)];
}

std::string with_margin(const MeasuredShare& share) {
  return fmt::format("{:5.1f}% ± {:<5.1f}", 100 * share.value, 100 * share.margin);
}

Json json_of(const MeasuredShare& share) {
  return {{"share", share.value}, {"margin", share.margin}, {"inlined", share.inlined}};
}

}  // namespace

void write_verification_text(const analysis::Verification& verification, Output& out) {
  const recording::Process& process = verification.process;
  out.print("{}pid {}, {} {}\n", process.main.empty() ? "" : process.main + ", ", process.pid,
            process.jvm_name, process.jvm_version);
  if (verification.methods.empty()) {
    out.write(wrapped(
        fmt::format("Nothing to verify: in {} of Java threads, no inlined method has enough "
                    "repaired or doubtful time. Name a method to test it anyway.",
                    counted(verification.normal_samples, "sample")),
        "", ""));
  } else {
    out.print("Shares of the CPU time under Java frames, with callees: {}, and {} not inlined\n\n",
              counted(verification.normal_samples, "sample"),
              grouped(verification.uninlined_samples));
    out.print("  {:<14}  {:<14}  {:<14}  {:<12}  method\n", "JVM's account", "profile",
              "not inlined", "verdict");
    for (const analysis::VerifiedMethod& method : verification.methods) {
      out.print("  {}  {}  {}  {:<12}  {}\n", with_margin(method.unrepaired),
                with_margin(method.normal), with_margin(method.uninlined),
                name_of(method.judgement.outcome), method.name);
    }
    out.write("\n");
    for (const analysis::VerifiedMethod& method : verification.methods)
      out.write(wrapped(method.name + ": " + method.judgement.reason, "", "  "));
    out.write("\n" + wrapped(distortions, "", ""));
  }
}

void write_verification_json(const analysis::Verification& verification, Output& out) {
  Json methods = Json::array(), warnings = Json::array();
  for (const analysis::VerifiedMethod& method : verification.methods) {
    methods.push_back({{"method", method.name},
                       {"unrepaired", json_of(method.unrepaired)},
                       {"before", json_of(method.normal)},
                       {"after", json_of(method.uninlined)},
                       {"verdict", name_of(method.judgement.outcome)},
                       {"reason", method.judgement.reason}});
  }
  for (const profile::Warning& warning : verification.warnings)
    warnings.push_back({{"code", warning.code}, {"message", warning.message}});
  const Json root{
      {"schema", 1},
      {"jvm", {{"version", verification.process.jvm_version}, {"pid", verification.process.pid}}},
      {"samples",
       {{"before", verification.normal_samples}, {"after", verification.uninlined_samples}}},
      {"methods", methods},
      {"caveat", distortions},
      {"warnings", warnings}};
  out.write(root.dump() + "\n");
}

}  // namespace jitsight::exports
