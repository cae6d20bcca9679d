// HTTP through libcurl, which is loaded on first use: its many libraries would slow the start of
// every other command.
#pragma once

#include <string>
#include <vector>

#include "base/time.h"

namespace jitsight::exports {

struct HttpRequest {
  std::string url;  // http or https. Redirects are not followed.
  std::vector<std::string> headers{};
  std::string user{}, password{}, ca_file{};
  Nanos timeout{};
};

struct HttpAnswer {
  long status = 0;         // 0 if there was no answer.
  std::string text;        // The start of the body, or why there was no answer.
  bool retryable = false;  // The failure is of a kind that waiting can cure.
  Nanos retry_after{};
  bool is_over_limit = false;  // Every try of this body got 429.
};

HttpAnswer post(const HttpRequest& request, const std::string& body);

std::string url_encoded(std::string_view text);

}  // namespace jitsight::exports
