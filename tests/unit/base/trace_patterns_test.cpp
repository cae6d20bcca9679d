#include "protocol/trace_patterns.h"

#include <rapidcheck.h>

#include "support/checks.h"

namespace jitsight::tests {
namespace {

std::string any_text(const std::string& letters) {
  return *rc::gen::nonEmpty(
      rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::elementOf(letters))));
}

TEST(TracePattern, EachSpellingOfAMethodFindsIt) {
  for (const char* typed : {"com.acme.Orders.load", " Orders::load ", "com/acme/Orders#load()",
                            "orders.LOAD", "com.acme.*", "load", "*.Ord*.l?ad"}) {
    const TracePattern pattern(parse_trace_pattern(typed));
    EXPECT_TRUE(pattern.may_match("com.acme.Orders")) << typed;
    EXPECT_TRUE(pattern.matches("com.acme.Orders", "load", "()V")) << typed;
    EXPECT_FALSE(pattern.matches("org.BackOrders", "reload", "()V")) << typed;
  }
}

TEST(TracePattern, NoClassIsPassedOverThatHasAMatchingMethod) {
  EXPECT_TRUE(rc::check([] {
    for (int i = 0; i < 100; ++i) {
      const TracePattern pattern(any_text("ab.*?"));
      const std::string type = any_text("ab") + "." + any_text("ab"), method = any_text("ab");
      RC_ASSERT(!pattern.matches(type, method, "()V") || pattern.may_match(type));
    }
  }));
}

// The names are those of grpc-stub 1.68, kafka-clients 3.9 and the Servlet API 4.
TEST(TracePattern, PresetsHaveTheMethodsOfTheirLibraries) {
  const TracePattern grpc("GRPC"), kafka("kafka");
  EXPECT_TRUE(
      grpc.matches("io.grpc.stub.ServerCalls$UnaryServerCallHandler$UnaryServerCallListener",
                   "onHalfClose", "()V"));
  EXPECT_TRUE(grpc.matches(
      "io.grpc.stub.ServerCalls$StreamingServerCallHandler$StreamingServerCallListener",
      "onMessage", "(Ljava/lang/Object;)V"));
  EXPECT_TRUE(TracePattern("servlet").matches(
      "javax.servlet.http.HttpServlet", "service",
      "(Ljavax/servlet/ServletRequest;Ljavax/servlet/ServletResponse;)V"));
  const std::string consumer = "org.apache.kafka.clients.consumer.KafkaConsumer";
  EXPECT_TRUE(
      kafka.matches(consumer, "poll",
                    "(Ljava/time/Duration;)Lorg/apache/kafka/clients/consumer/ConsumerRecords;"));
  EXPECT_FALSE(
      kafka.matches(consumer, "poll", "(J)Lorg/apache/kafka/clients/consumer/ConsumerRecords;"));
}

}  // namespace
}  // namespace jitsight::tests
