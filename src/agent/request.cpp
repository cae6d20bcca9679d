#include "agent/request.h"

#include "base/text.h"

namespace jitsight::agent {

std::optional<Request> Request::parse(std::string_view options) {
  constexpr std::string_view control = "control=";
  Request request;
  std::string rest;
  for (const std::string_view option : split(options, ',')) {
    if (option.starts_with(control)) {
      auto client = Client::connect(std::string(option.substr(control.size())));
      if (!client) return std::nullopt;
      request.client = std::move(*client);
    } else if (lower_case(trim(option)) == "stop") {
      request.stop = true;
    } else {
      (rest += option) += ',';
    }
  }
  request.settings = parse_settings(rest);
  return request;
}

bool Request::await_settings() {
  if (!client.channel()) return true;
  client.say(Say::ready);
  auto answer = client.channel()->receive(std::chrono::seconds(10));
  if (!answer || answer->kind != Say::start || !answer->file) return false;
  settings = parse_settings(answer->text);
  file = std::move(answer->file);
  return true;
}

}  // namespace jitsight::agent
