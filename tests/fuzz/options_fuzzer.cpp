// An input is an agent's option string: jitsight's own, or that of an older tool.
#include <stdexcept>

#include "base/error.h"
#include "base/output_file.h"
#include "perfbridge/options.h"
#include "protocol/jxperf_options.h"
#include "protocol/settings.h"

namespace {

using namespace jitsight;

// In the order of the agent.
std::optional<Settings> parse(std::string options) {
  try {
    if (is_jxperf_options(options)) options = translate_jxperf_options(options);
    perfbridge::Options::extract(options);
    return parse_settings(options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string bytes(data, size);
  const auto settings = parse(bytes.substr(0, bytes.find('\0')));
  if (!settings) return 0;
  expand_file_pattern(settings->file, 1);
  // What the command accepts, it sends to the agent, which must read the same events from it.
  if (parse_settings(to_option_string(*settings)).events != settings->events) {
    throw std::logic_error("the settings change on their way to the agent");
  }
  return 0;
}
