#include "export/push/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"

namespace jitsight::exports {
namespace {

constexpr std::size_t kept_answer_bytes = 300;

class Curl {
  template <typename Function>
  Function* find(const char* name) {
    void* found = library_ ? ::dlsym(library_, name) : nullptr;
    if (found) return reinterpret_cast<Function*>(found);
    throw Error(
        "push needs libcurl.so.4, which cannot be loaded. Install it: on Debian and Ubuntu "
        "the package is libcurl4.");
  }

  void* library_ = ::dlopen("libcurl.so.4", RTLD_NOW);

 public:
  decltype(&curl_easy_init) init = find<decltype(curl_easy_init)>("curl_easy_init");
  decltype(&curl_easy_cleanup) cleanup = find<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
  decltype(&curl_easy_setopt) set = find<decltype(curl_easy_setopt)>("curl_easy_setopt");
  decltype(&curl_easy_getinfo) get = find<decltype(curl_easy_getinfo)>("curl_easy_getinfo");
  decltype(&curl_easy_perform) perform = find<decltype(curl_easy_perform)>("curl_easy_perform");
};

std::size_t keep_start(char* bytes, std::size_t, std::size_t count, void* text) {
  auto& kept = *static_cast<std::string*>(text);
  kept.append(bytes, std::min(count, kept_answer_bytes - kept.size()));
  return count;
}

bool retryable(CURLcode code) {
  constexpr CURLcode passing[] = {CURLE_COULDNT_RESOLVE_HOST,
                                  CURLE_COULDNT_RESOLVE_PROXY,
                                  CURLE_COULDNT_CONNECT,
                                  CURLE_OPERATION_TIMEDOUT,
                                  CURLE_GOT_NOTHING,
                                  CURLE_SEND_ERROR,
                                  CURLE_RECV_ERROR};
  return std::ranges::count(passing, code) > 0;
}

}  // namespace

HttpAnswer post(const HttpRequest& request, const std::string& body) {
  static const Curl curl;
  const std::unique_ptr<CURL, decltype(curl.cleanup)> handle(curl.init(), curl.cleanup);
  const auto set = [&](CURLoption option, auto value) { curl.set(handle.get(), option, value); };

  std::vector<std::string> texts = request.headers;
  std::vector<curl_slist> headers(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    headers[i] = {texts[i].data(), i + 1 < texts.size() ? &headers[i + 1] : nullptr};
  }
  HttpAnswer answer;
  std::array<char, CURL_ERROR_SIZE> failure{};
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_USERAGENT, "jitsight/" JITSIGHT_VERSION);
  set(CURLOPT_HTTPHEADER, headers.data());
  set(CURLOPT_POSTFIELDS, body.data());
  set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(body.size()));
  set(CURLOPT_TIMEOUT_MS, std::max(1L, long(request.timeout / std::chrono::milliseconds(1))));
  set(CURLOPT_WRITEFUNCTION, keep_start);
  set(CURLOPT_WRITEDATA, &answer.text);
  set(CURLOPT_ERRORBUFFER, failure.data());
  if (!request.ca_file.empty()) set(CURLOPT_CAINFO, request.ca_file.c_str());
  if (!request.user.empty()) {
    set(CURLOPT_USERNAME, request.user.c_str());
    set(CURLOPT_PASSWORD, request.password.c_str());
  }
  if (const CURLcode code = curl.perform(handle.get()); code != CURLE_OK) {
    return {.text = failure.data(), .retryable = retryable(code)};
  }
  curl_off_t seconds = 0;
  curl.get(handle.get(), CURLINFO_RESPONSE_CODE, &answer.status);
  curl.get(handle.get(), CURLINFO_RETRY_AFTER, &seconds);
  answer.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, 1'000'000));
  answer.retryable = answer.status == 408 || answer.status == 429 || answer.status >= 500;
  return answer;
}

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) || c == '-' || c == '.' || c == '_';
    encoded += plain ? std::string(1, char(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

}  // namespace jitsight::exports
