// Which methods --trace names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitsight {

constexpr std::size_t max_trace_patterns = 100, max_traced_methods = 4096;

// A preset or a glob as people type it, in the one spelling that TracePattern takes. Throws if it
// is neither.
std::string parse_trace_pattern(std::string_view typed);

// Names have dots. A glob matches a whole name, or from after a dot on, in any letter case.
class TracePattern {
 public:
  explicit TracePattern(std::string text);

  const std::string& text() const { return text_; }
  bool is_preset() const { return is_preset_; }

  // False if no method of the class can match.
  bool may_match(std::string_view class_name) const;
  bool matches(std::string_view class_name, std::string_view method,
               std::string_view descriptor) const;

  // Whether that part of it is no glob. Then the user means just that class or method.
  bool spells_out_class() const;
  bool spells_out_method() const;

 private:
  struct Glob {
    std::string name, descriptor;
  };

  std::string text_;
  bool is_preset_ = false;
  std::vector<Glob> globs_;
  std::vector<std::string> class_globs_;
};

}  // namespace jitsight
