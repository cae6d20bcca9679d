// What the JVM's options told its compilers.
#pragma once

#include "profile/profile.h"

namespace jitsight::analysis {

class JitOptions {
 public:
  // It knows nothing of recordings that differ in them.
  explicit JitOptions(const profile::Profile& profile);

  // Empty if the recording does not have it.
  std::optional<std::uint64_t> flag(std::string_view name) const;

  // By -XX:CompileCommand.
  bool excludes(const profile::Method& method) const;
  bool forbids_inlining(const profile::Method& method) const {
    return names("dontinline", method) || excludes(method);
  }

 private:
  bool names(std::string_view command, const profile::Method& method) const;

  std::vector<recording::Count> flags_;
  std::vector<std::pair<std::string, std::string>> commands_;  // Each with a glob.
};

}  // namespace jitsight::analysis
