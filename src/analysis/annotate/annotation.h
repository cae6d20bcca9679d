// One method's source lines, bytecodes and instructions, with their samples. All texts are clean.
#pragma once

#include <string>
#include <vector>

#include "analysis/core/report.h"
#include "program/sources.h"

namespace jitsight::analysis {

struct AnnotatedBytecode {
  std::uint16_t bci;
  std::string text;  // "getfield Shop.count"
  std::uint64_t self = 0, total = 0;
};

struct AnnotatedLine {
  std::uint32_t number;  // 0 for what has no line.
  std::string source{};
  std::uint64_t self = 0, total = 0;
  TrustWeights trusts{};  // Of `total`.
  std::vector<AnnotatedBytecode> bytecodes{};
};

struct AnnotatedInstruction {
  std::uint32_t offset;
  std::string text;
  std::uint64_t weight;  // Of a call, with its callees.
  profile::Trust trust;
  std::uint32_t line;    // In the annotated method, or 0 if the instruction is not its own.
  std::string origin;    // The innermost method and line: "Shop.price:12"
  std::string bytecode;  // There, with its index.
  std::string remark;    // What the record said, or the candidates.
  bool follows_gap;
};

struct InlinedCall {
  std::uint32_t depth;
  std::string method;
  std::uint32_t line;  // In its caller.
  std::uint64_t total;
  bool has_record;
};

// One compiled method that holds the annotated one.
struct Listing {
  std::string method;
  profile::Kind kind;
  std::uint32_t compile_id;
  std::uint64_t weight;             // The annotated method's, there.
  std::vector<InlinedCall> tree{};  // Callers first.
  std::vector<AnnotatedInstruction> instructions{};
};

struct Annotation {
  std::string method, file{};
  std::uint64_t whole = 0, self = 0, total = 0;  // `whole` is the event's.
  std::string source_problem{};                  // Why the lines have no source.
  std::vector<AnnotatedLine> lines{};
  std::vector<Listing> listings{};  // Heaviest first.
  std::size_t further_listings = 0;
  std::string code_problem{};  // Why there is no listing.
};

struct AnnotationLimits {
  std::size_t listings = 3;
  bool is_whole = false;  // Otherwise only the instructions and inlined calls that have samples,
                          // and their neighbours.
};

class Annotator {
 public:
  Annotator(const Report& report, const profile::Event& event, program::Sources& sources);

  // `method` is a name as in the profile, with or without its signature.
  Annotation annotate(const std::string& method, AnnotationLimits limits = {}) const;

 private:
  const Report& report_;
  program::Sources& sources_;
  std::vector<std::uint64_t> self_, total_;  // By stack.
};

}  // namespace jitsight::analysis
