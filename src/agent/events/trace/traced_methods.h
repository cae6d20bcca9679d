// Which methods get hooks, and their ids. Hooks stay in a class after a recording, so a method
// keeps its id for the life of the process. Any thread may call any of this.
#pragma once

#include <map>
#include <mutex>

#include "agent/events/spans/call_times.h"
#include "agent/events/spans/span_table.h"
#include "protocol/trace_patterns.h"
#include "recording/records.h"

namespace jitsight::agent {

class TracedMethods {
 public:
  static constexpr std::size_t id_count = raw(sampling::first_traced) + max_traced_methods;

  // Beside ids, as Rewriter.java has them.
  static constexpr int untraced = 0, opens_scope = -1, closes_scope = -2;

  struct Method {
    const recording::TracedMethod record;
    std::atomic<bool> is_wanted = false;  // By this recording.
    CallTimes times{};
  };

  // Never destroyed, since hooks may run while the process exits.
  static TracedMethods& get();

  // For a new recording. With no patterns, no further method gets hooks.
  void select(const std::vector<std::string>& patterns);

  // Names are as the JVM spells them.
  bool may_match(std::string_view holder, bool is_of_boot_loader);
  int id_of(std::string_view holder, std::string_view name, std::string_view descriptor,
            std::uint32_t access);

  // Null if there is none. It takes no lock.
  Method* find(std::size_t id) const { return id < id_count ? by_id_[id].load() : nullptr; }

  template <typename Use>
  void for_each(Use use) const {
    for (std::size_t id = raw(sampling::first_traced); find(id); ++id) use(*find(id));
  }

  // These leave a notice.
  void refuse(std::size_t id, std::string_view reason);
  void refuse_class(std::string_view holder, std::string_view reason);

  void add_notice(recording::Notice notice);
  std::vector<recording::Notice> notices_from(std::size_t first);
  std::vector<TracePattern> unmatched_patterns();

 private:
  struct Pattern {
    TracePattern pattern;
    bool has_matched = false;
  };

  void note(recording::Notice notice);
  void note_refusal(const std::string& name, std::string_view reason);
  int add(recording::TracedMethod record);

  std::array<std::atomic<Method*>, id_count> by_id_{};
  std::mutex mutex_;  // Never held across a call into the JVM.
  std::map<std::string, Method*> by_name_;
  std::vector<Pattern> patterns_;
  std::vector<recording::Notice> notices_;
};

}  // namespace jitsight::agent
