#include "agent/core/request.h"

#include "base/error.h"
#include "base/text.h"
#include "protocol/jxperf_options.h"

namespace jitsight::agent {
namespace {

// Beside a perf map or a jitdump, there is a recording only if one of its own options is given.
void read_settings(Request& request, std::string options) {
  request.perf = perfbridge::Options::extract(options);
  request.records = !request.perf.any() || !options.empty();
  try {
    request.settings = parse_settings(options);
  } catch (const Error&) {
    if (!request.perf.older_tool) throw;
    // The older tools pass over what they do not know, so their users' strings may hold anything.
    request.records = false;
    options.pop_back();
    request.client.send(MessageType::notice,
                        "left out " + in_quotes(options) + ", which is not understood.");
  }
  if (request.perf.duration > Nanos{}) request.settings.duration = request.perf.duration;
}

}  // namespace

std::optional<Request> Request::parse(std::string_view options) {
  constexpr std::string_view control = "control=";
  Request request;
  const std::string plain =
      is_jxperf_options(options) ? translate_jxperf_options(options) : std::string(options);
  std::string rest;
  for (const std::string_view option : split(plain, ',')) {
    if (option.starts_with(control)) {
      auto client = Client::connect(std::string(option.substr(control.size())));
      if (!client) return std::nullopt;
      request.client = std::move(*client);
    } else if (lower_case(trim(option)) == "stop") {
      request.stop = true;
    } else if (option == "verify") {
      request.verify = true;
    } else if (option == "stop=perfmap" || option == "stop=jitdump") {
      request.stop = true;
      request.stop_only = option.substr(option.find('=') + 1);
    } else {
      (rest += option) += ',';
    }
  }
  read_settings(request, rest);
  return request;
}

bool Request::await_settings() {
  if (!client.channel()) return true;
  client.send(MessageType::ready);
  auto answer = client.channel()->receive(std::chrono::seconds(10));
  if (!answer || answer->kind != MessageType::start || !answer->file) return false;
  settings = parse_settings(answer->text);
  file = std::move(answer->file);
  return true;
}

}  // namespace jitsight::agent
