// Writes to standard output the recording that bench/report.js reads: a million samples of a
// server-like program, whose distinct stacks share their outer frames and end in many of their own.
// An argument multiplies the samples and the stacks.
#include <unistd.h>

#include <random>

#include "recording/writer.h"

namespace {

using namespace jitsight;
using namespace jitsight::recording;
using namespace std::chrono_literals;

constexpr std::uint32_t thread_count = 64;
constexpr std::uint32_t method_count = 20'000, place_count = 100'000;
constexpr std::uint32_t least_depth = 30, most_depth = 90, most_own_places = 30;

std::mt19937 random_bits(1);

std::uint32_t below(std::size_t limit) { return random_bits() % limit; }

void add_code(Writer& writer) {
  for (std::uint32_t i = 1; i <= method_count; ++i) {
    const std::string type = "Service" + std::to_string(i / 10);
    writer.add(Method{MethodId(i),
                      "com/example/module" + std::to_string(i / 500) + "/" + type,
                      "handle" + std::to_string(i % 10),
                      "(Ljava/lang/String;I)V",
                      type + ".java",
                      {{0, 10}, {20, 11}, {40, 12}, {60, 13}}});
  }
  for (std::uint32_t i = 1; i <= place_count; ++i) {
    Place place{.id = PlaceId(i), .kind = PlaceKind(1 + below(3)), .at_call = true};
    const std::uint32_t scopes = place.kind == PlaceKind::interpreted ? 1 : 1 + below(3);
    for (std::uint32_t s = 0; s < scopes; ++s) {
      place.scopes.push_back({MethodId(1 + below(method_count)), std::int32_t(below(80))});
    }
    writer.add(place);
  }
}

// Each stack branches off an earlier one.
std::vector<StackId> add_stacks(Writer& writer, std::uint32_t stack_count) {
  std::vector<StackId> leaves, parents{StackId{}};
  std::vector<std::uint32_t> depths{0};
  while (leaves.size() < stack_count) {
    const std::uint32_t depth = least_depth + below(most_depth - least_depth + 1);
    const std::uint32_t shared = depth - 1 - below(most_own_places);
    StackId stack = leaves.empty() ? StackId{} : leaves[below(leaves.size())];
    while (depths[raw(stack)] > shared) stack = parents[raw(stack)];
    while (depths[raw(stack)] < depth) {
      parents.push_back(stack);
      depths.push_back(depths[raw(stack)] + 1);
      stack = writer.add_stack(stack, PlaceId(1 + below(place_count)));
    }
    leaves.push_back(stack);
    if (leaves.size() % 1000 == 0) writer.flush();
  }
  return leaves;
}

}  // namespace

int main(int argc, char** argv) {
  const std::uint32_t scale = argc > 1 ? std::stoul(argv[1]) : 1;
  const std::uint32_t sample_count = scale * 1'000'000, stack_count = scale * 100'000;
  Writer writer{Fd(STDOUT_FILENO)};
  writer.add(Process{1, "21", "Synthetic VM", "Server", JITSIGHT_VERSION, {}});
  writer.add(EventStatus{"cpu", "cpu-clock", 1ms});
  for (std::uint32_t i = 1; i <= thread_count; ++i) {
    writer.add(Thread{ThreadId(i), std::int32_t(i), "worker-" + std::to_string(i), true});
  }
  add_code(writer);
  const std::vector<StackId> stacks = add_stacks(writer, stack_count);
  for (std::uint32_t i = 0; i < sample_count; ++i) {
    // Every stack is seen, and a few are hot.
    const std::uint32_t stack = i < stack_count ? i : below(1 + below(1 + below(stack_count)));
    writer.add_sample("cpu", {.time = i * 1ms,
                              .thread = ThreadId(1 + stack % thread_count),
                              .stack = stacks[stack],
                              .state = {.jvm = JvmState::java}});
    if (i % 1000 == 0) writer.flush();
  }
  writer.add(Progress{.time = sample_count * 1ms, .finished = true});
  writer.flush();
}
