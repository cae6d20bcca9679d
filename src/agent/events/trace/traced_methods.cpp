#include "agent/events/trace/traced_methods.h"

#include "agent/events/trace/jvmti_lists.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

// JVM Specification, section 4.6.
constexpr std::uint32_t bridge_flag = 0x40, native_flag = 0x100, abstract_flag = 0x400,
                        synthetic_flag = 0x1000;

// By their ends, because OpenTelemetry's agent has them in a package of its own.
constexpr std::string_view context_storage = "opentelemetry/context/ThreadLocalContextStorage",
                           context_scope =
                               "opentelemetry/context/ThreadLocalContextStorage$ScopeImpl";

// The hooks and the rewriter run on these, and the JIT replaces some of their methods.
bool is_core_class(std::string_view holder) {
  return starts_with_any(holder, {"java/lang/", "java/util/", "java/jitsight/", "jdk/internal/",
                                  "sun/reflect/", "sun/misc/"});
}

// Null if it can be traced.
const char* obstacle_to(std::string_view holder, std::string_view name, std::string_view descriptor,
                        std::uint32_t access) {
  if (is_core_class(holder))
    return "the hooks themselves run on the JDK's core classes. Trace its caller";
  if (access & abstract_flag)
    return "it has no code. Name the classes that implement it, or write '*' for them";
  if (access & native_flag) return "it is native. Trace its caller";
  if (name.starts_with('<')) return "it is a constructor or an initialiser. Trace its caller";
  if (name == "getId" && descriptor == "()J")
    return "the hooks call Thread.getId, which it may override. Trace its caller";
  return nullptr;
}

}  // namespace

TracedMethods& TracedMethods::get() {
  static TracedMethods& methods = *new TracedMethods;
  return methods;
}

void TracedMethods::select(const std::vector<std::string>& patterns) {
  const std::lock_guard lock(mutex_);
  patterns_.clear();
  for (const std::string& text : patterns) patterns_.push_back({TracePattern(text)});
  if (patterns.empty()) return;
  notices_.clear();
  for_each([](Method& method) {
    method.is_wanted = false;
    method.times.take(method.record.id, {});
  });
}

// A glob for classes does not reach into the JDK.
bool TracedMethods::may_match(std::string_view holder, bool is_of_boot_loader) {
  const std::string name = with_dots(holder);
  const std::lock_guard lock(mutex_);
  if (ends_with_any(holder, {context_storage, context_scope})) return !patterns_.empty();
  return std::ranges::any_of(patterns_, [&](const Pattern& one) {
    return (!is_of_boot_loader || one.pattern.spells_out_class()) && one.pattern.may_match(name);
  });
}

int TracedMethods::id_of(std::string_view holder, std::string_view name,
                         std::string_view descriptor, std::uint32_t access) {
  if (holder.ends_with(context_storage)) return name == "attach" ? opens_scope : untraced;
  if (holder.ends_with(context_scope)) return name == "close" ? closes_scope : untraced;
  if (access & bridge_flag) return untraced;

  const std::string class_name = with_dots(holder);
  const char* obstacle = obstacle_to(holder, name, descriptor, access);
  const std::lock_guard lock(mutex_);
  bool is_matched = false;
  for (auto& [pattern, has_matched] : patterns_) {
    if (!pattern.matches(class_name, name, descriptor)) continue;
    const bool is_named = pattern.spells_out_method() && pattern.spells_out_class();
    if (obstacle && is_named) note_refusal(class_name + "." + std::string(name), obstacle);
    const bool is_meant = !obstacle && (!(access & synthetic_flag) || pattern.spells_out_method() ||
                                        contains(pattern.text(), "$"));
    has_matched |= is_meant || (obstacle && is_named);
    is_matched |= is_meant;
  }
  return is_matched ? add({{}, std::string(holder), std::string(name), std::string(descriptor)})
                    : untraced;
}

int TracedMethods::add(recording::TracedMethod record) {
  const std::string key = record.holder + "." + record.name + record.descriptor;
  auto known = by_name_.find(key);
  if (known == by_name_.end()) {
    if (by_name_.size() == max_traced_methods) {
      note({"trace-limit",
            "This JVM has reached the limit of " + std::to_string(max_traced_methods) +
                " traced methods, so further ones are left out. Restart it, and trace fewer."});
      return untraced;
    }
    record.id = TracedId(raw(sampling::first_traced) + by_name_.size());
    known = by_name_.emplace(key, new Method{std::move(record)}).first;
    by_id_[raw(known->second->record.id)] = known->second;
  }
  known->second->is_wanted = true;
  return raw(known->second->record.id);
}

void TracedMethods::refuse(std::size_t id, std::string_view reason) {
  Method* method = find(id);
  if (!method) return;
  method->is_wanted = false;
  const std::lock_guard lock(mutex_);
  note_refusal(with_dots(method->record.holder) + "." + method->record.name, reason);
}

void TracedMethods::refuse_class(std::string_view holder, std::string_view reason) {
  for_each([&](Method& method) {
    if (method.record.holder == holder) method.is_wanted = false;
  });
  const std::lock_guard lock(mutex_);
  note_refusal(with_dots(holder), reason);
}

void TracedMethods::note_refusal(const std::string& name, std::string_view reason) {
  note({"not-traced", printable(name) + " is not traced, because " + printable(reason) + "."});
}

void TracedMethods::add_notice(recording::Notice notice) {
  const std::lock_guard lock(mutex_);
  note(std::move(notice));
}

void TracedMethods::note(recording::Notice notice) {
  constexpr std::ptrdiff_t most_of_a_kind = 20;
  if (std::ranges::count(notices_, notice.code, &recording::Notice::code) >= most_of_a_kind)
    notice.message = "There are more warnings of this kind. Trace fewer methods to see them.";
  if (std::ranges::count(notices_, notice.message, &recording::Notice::message) == 0)
    notices_.push_back(std::move(notice));
}

std::vector<recording::Notice> TracedMethods::notices_from(std::size_t first) {
  const std::lock_guard lock(mutex_);
  return {notices_.begin() + std::ptrdiff_t(std::min(first, notices_.size())), notices_.end()};
}

std::vector<TracePattern> TracedMethods::unmatched_patterns() {
  const std::lock_guard lock(mutex_);
  std::vector<TracePattern> unmatched;
  for (const auto& [pattern, has_matched] : patterns_) {
    if (!has_matched) unmatched.push_back(pattern);
  }
  return unmatched;
}

}  // namespace jitsight::agent
