#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/commands.h"
#include "control/obstacle.h"

namespace jitsight::cli {
namespace {

using Row = std::array<std::string, 5>;

std::string state_of(const control::Jvm& jvm) {
  std::string doing = jvm.recording ? ",recording" : "";
  if (jvm.keeps_map) doing += ",perf map";
  if (jvm.keeps_dump) doing += ",jitdump";
  if (!doing.empty()) return doing.substr(1);
  const auto obstacle = control::obstacle_to_attach(jvm, ::geteuid());
  return obstacle ? obstacle->label : "ready";
}

int run(const Arguments&) {
  std::vector<Row> rows{{"PID", "USER", "JDK", "STATE", "NAME"}};
  for (const control::Jvm& jvm : control::list_jvms()) {
    rows.push_back({std::to_string(jvm.pid), control::user_name(jvm.status.user.uid),
                    jvm.version.empty() ? "-" : printable(jvm.version), state_of(jvm),
                    printable(jvm.main)});
  }
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) fmt::print("{:{}}  ", row[i], widths[i]);
    fmt::print("{}\n", row.back());
  }
  return 0;
}

}  // namespace

Command ps_command() {
  return {.name = "ps", .summary = "List the running JVMs", .usage = "", .run = run};
}

}  // namespace jitsight::cli
