#include "protocol/agent_status.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace jitsight {
namespace {

template <typename Status, typename Use>
void for_each_field(Status& status, Use use) {
  use("events", status.events);
  use("file", status.file);
  use("problem", status.problem);
  use("elapsed", status.elapsed);
  use("duration", status.duration);
  use("rotate", status.rotate);
  use("updated-at", status.updated_at);
  use("samples", status.samples);
  use("lost", status.lost);
  use("dropped", status.dropped);
  use("keep", status.keep);
  use("files", status.files);
  use("memory", status.memory);
  use("max-memory", status.max_memory);
  use("needs-command", status.needs_command);
}

std::string spell(const std::string& text) { return printable(text); }
std::string spell(Nanos time) { return std::to_string(time.count()); }
std::string spell(std::uint64_t number) { return std::to_string(number); }

void read(std::string_view text, std::string& value) { value = printable(text); }
void read(std::string_view text, bool& value) { value = text == "1"; }

void read(std::string_view text, std::uint64_t& value) {
  value = parse_integer<std::uint64_t>(text).value_or(0);
}

// Bounded, so that sums of what a JVM claims cannot overflow.
void read(std::string_view text, Nanos& value) {
  value = std::clamp(Nanos(parse_integer<std::int64_t>(text).value_or(0)), Nanos::min() / 2,
                     Nanos::max() / 2);
}

}  // namespace

AgentStatus AgentStatus::parse(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  AgentStatus status;
  for_each_field(status,
                 [&](const char* key, auto& value) { read(status_field(text, key), value); });
  return status;
}

std::string AgentStatus::to_text() const {
  std::string text;
  for_each_field(*this, [&](const char* key, const auto& value) {
    text += key + (": " + spell(value)) + "\n";
  });
  return text + '\0';
}

}  // namespace jitsight
