#include "protocol/trace_patterns.h"

#include <algorithm>

#include "base/error.h"
#include "base/name_search.h"
#include "base/text.h"

namespace jitsight {
namespace {

constexpr std::size_t longest_pattern = 300;

struct PresetMethod {
  std::string_view preset, name, descriptor = "*";
};

// A class is rewritten before its supertypes are loaded. So drivers and pools are told by their
// classes' names and the descriptors that JDBC prescribes.
constexpr PresetMethod preset_methods[] = {
    {"servlet", "servlet.http.HttpServlet.service", "(*/ServletRequest;*"},
    {"spring", "springframework.web.servlet.DispatcherServlet.doDispatch"},
    {"netty", "netty.channel.DefaultChannelPipeline.fireChannelRead"},
    {"grpc", "grpc.stub.ServerCalls$*$UnaryServerCallListener.onHalfClose"},
    {"grpc", "grpc.stub.ServerCalls$*$StreamingServerCallListener.onMessage"},
    {"grpc", "grpc.stub.ClientCalls.blockingUnaryCall", "(*/Channel;*"},
    {"jdbc", "*DataSource*.getConnection", "(*)Ljava/sql/Connection;"},
    {"jdbc", "*ConnectionPool.getConnection", "(*)Ljava/sql/Connection;"},
    {"jdbc", "*Statement*.executeQuery", "(*)Ljava/sql/ResultSet;"},
    {"jdbc", "*Statement*.execute", "()Z"},
    {"jdbc", "*Statement*.execute", "(Ljava/lang/String;*)Z"},
    {"jdbc", "*Statement*.executeUpdate", "(*)I"},
    {"jdbc", "*Statement*.executeLargeUpdate", "(*)J"},
    {"jdbc", "*Statement*.executeBatch", "()[I"},
    {"jdbc", "*Statement*.executeLargeBatch", "()[J"},
    {"jdbc", "*Connection.commit", "()V"},
    {"jdbc", "*ConnectionImpl.commit", "()V"},
    {"kafka", "kafka.clients.producer.KafkaProducer.send", "(*/Callback;)*"},
    {"kafka", "kafka.clients.producer.KafkaProducer.flush"},
    {"kafka", "kafka.clients.consumer.KafkaConsumer.poll", "(Ljava/time/Duration;)*"},
    {"kafka", "kafka.clients.consumer.KafkaConsumer.commitSync"}};

bool has_wildcard(std::string_view glob) { return glob.find_first_of("*?") != glob.npos; }

bool matches_end(const std::string& glob, std::string_view name) {
  return glob_matches(glob, name) || glob_matches("*." + glob, name);
}

}  // namespace

std::string parse_trace_pattern(std::string_view typed) {
  std::string text(trim(typed));
  if (text.ends_with("()")) text.resize(text.size() - 2);
  for (std::size_t at = 0; (at = text.find("::")) != text.npos;) text.replace(at, 2, ".");
  std::ranges::replace_if(
      text, [](char c) { return c == '/' || c == '#'; }, '.');
  if (contains(text, "(")) {
    throw Error("trace: " + in_quotes(trim(typed)) +
                " has parameters. Leave them out: each overload is traced by itself.");
  }
  if (text.empty() || text.size() > longest_pattern || text.ends_with('.') ||
      text.find_first_of(" :;=)") != text.npos || printable(text) != text) {
    throw Error("trace: " + in_quotes(trim(typed).substr(0, longest_pattern)) +
                " is not a method. Write it like Orders.load or 'com.acme.*.handle*', or name "
                "servlet, spring, netty, grpc, jdbc or kafka.");
  }
  return text;
}

TracePattern::TracePattern(std::string text) : text_(std::move(text)) {
  const std::string lower = lower_case(text_);
  for (const PresetMethod& method : preset_methods) {
    if (method.preset != lower) continue;
    is_preset_ = true;
    globs_.push_back({lower_case(method.name), std::string(method.descriptor)});
  }
  if (!is_preset_) globs_.push_back({lower, "*"});

  // A method's name has no dot, but a wildcard after the last one may stand for some.
  for (const Glob& glob : globs_) {
    const std::size_t dot = glob.name.rfind('.'), wildcard = glob.name.find_first_of("*?", dot + 1);
    class_globs_.push_back(dot == glob.name.npos ? "*" : glob.name.substr(0, dot));
    if (wildcard != glob.name.npos) class_globs_.push_back(glob.name.substr(0, wildcard) + "*");
  }
}

bool TracePattern::may_match(std::string_view class_name) const {
  const std::string name = lower_case(class_name);
  return std::ranges::any_of(class_globs_,
                             [&](const auto& glob) { return matches_end(glob, name); });
}

bool TracePattern::matches(std::string_view class_name, std::string_view method,
                           std::string_view descriptor) const {
  const std::string name = lower_case(class_name) + "." + lower_case(method);
  return std::ranges::any_of(globs_, [&](const Glob& glob) {
    return matches_end(glob.name, name) && glob_matches(glob.descriptor, descriptor);
  });
}

bool TracePattern::spells_out_class() const {
  const std::size_t dot = text_.rfind('.');
  return dot != text_.npos && !has_wildcard(std::string_view(text_).substr(0, dot));
}

bool TracePattern::spells_out_method() const {
  return !is_preset_ && !has_wildcard(std::string_view(text_).substr(text_.rfind('.') + 1));
}

}  // namespace jitsight
