#include "agent/events/trace/running_frames.h"

#include <map>
#include <span>
#include <thread>

#include "agent/events/trace/jvmti_lists.h"
#include "agent/events/trace/virtual_thread_list.h"
#include "agent/jvm/local_frame.h"
#include "base/bytecodes.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;
using Stack = std::vector<jvmtiFrameInfo>;  // Root first.

constexpr jint most_frames = 4096;

Stack stack_of(jvmtiEnv& jvmti, jthread thread) {
  jint count = 0;
  if (jvmti.GetFrameCount(thread, &count) != JVMTI_ERROR_NONE) return {};
  Stack frames(count + 64);
  if (jvmti.GetStackTrace(thread, 0, jint(frames.size()), frames.data(), &count) !=
      JVMTI_ERROR_NONE)
    return {};
  return {frames.rend() - count, frames.rend()};
}

struct Jump {
  jlocation from, to;
};

std::vector<Jump> backward_jumps(jvmtiEnv& jvmti, jmethodID method) {
  jint count = 0;
  unsigned char* bytes = nullptr;
  std::vector<Jump> jumps;
  if (jvmti.GetBytecodes(method, &count, &bytes) != JVMTI_ERROR_NONE) return jumps;
  const std::vector<unsigned char> code = take_list(jvmti, bytes, count);
  for (const Bytecode bytecode :
       split_bytecodes({reinterpret_cast<const char*>(code.data()), code.size()})) {
    const bool is_wide = bytecode.opcode == Opcode::jump_w;
    if (!bytecode.is_in(Opcode::ifeq, Opcode::jump) &&
        !bytecode.is_in(Opcode::ifnull, Opcode::jump_w))
      continue;
    const auto half_at = [&](int offset) {
      return code[bytecode.bci + offset] << 8 | code[bytecode.bci + offset + 1];
    };
    const jlocation distance =
        is_wide ? std::int16_t(half_at(1)) * 65536 + half_at(3) : std::int16_t(half_at(1));
    if (distance <= 0) jumps.push_back({bytecode.bci, bytecode.bci + distance});
  }
  return jumps;
}

// A frame that has a loop ahead of it.
struct Suspect {
  // A frame of the same method under the same callers may be a later call. It is, if it is at a
  // place that this one could not get back to.
  bool may_be_in(const Stack& now) const {
    const std::size_t depth = stack.size() - 1;
    return now.size() > depth && now[depth].method == stack[depth].method &&
           now[depth].location >= earliest &&
           std::equal(stack.begin(), stack.end() - 1, now.begin(),
                      [](jvmtiFrameInfo one, jvmtiFrameInfo other) {
                        return one.method == other.method && one.location == other.location;
                      });
  }

  Stack stack;  // Up to it.
  jlocation earliest;
};

class Watch {
 public:
  Watch(jvmtiEnv& jvmti, const MethodTest& matters) : jvmti_(jvmti), matters_(matters) {}

  void add(jthread thread, const Stack& stack) {
    // A few threads speak for all that are in the same place.
    constexpr int most_alike = 4;
    for (std::size_t depth = 0; depth < stack.size(); ++depth) {
      const jvmtiFrameInfo frame = stack[depth];
      const auto earliest = matters_(frame.method) ? earliest_reachable(frame) : std::nullopt;
      if (earliest && ++alike_[{frame.method, depth}] <= most_alike)
        suspects_[thread].push_back(
            {{stack.begin(), stack.begin() + std::ptrdiff_t(depth) + 1}, *earliest});
    }
  }

  std::set<jmethodID> await_survivors() {
    for (const Nanos end = now() + 1s; !suspects_.empty() && now() < end;) {
      std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(20 * random_share()));
      for (auto& [thread, suspects] : suspects_) {
        const Stack stack = stack_of(jvmti_, thread);
        std::erase_if(suspects, [&](const Suspect& suspect) { return !suspect.may_be_in(stack); });
      }
      std::erase_if(suspects_, [](const auto& entry) { return entry.second.empty(); });
    }
    std::set<jmethodID> survivors;
    for (const auto& [thread, suspects] : suspects_) {
      for (const Suspect& suspect : suspects) survivors.insert(suspect.stack.back().method);
    }
    return survivors;
  }

 private:
  // Empty if no loop lies ahead. Each bytecode then runs once more at most.
  std::optional<jlocation> earliest_reachable(jvmtiFrameInfo frame) {
    const auto [jumps, is_new] = jumps_.try_emplace(frame.method);
    if (is_new) jumps->second = backward_jumps(jvmti_, frame.method);
    std::optional<jlocation> earliest;
    for (auto jump = jumps->second.rbegin();
         jump != jumps->second.rend() && jump->from >= earliest.value_or(frame.location); ++jump)
      earliest = std::min(earliest.value_or(frame.location), jump->to);
    return earliest;
  }

  jvmtiEnv& jvmti_;
  const MethodTest& matters_;
  std::map<jmethodID, std::vector<Jump>> jumps_;
  std::map<std::pair<jmethodID, std::size_t>, int> alike_;
  std::map<jthread, std::vector<Suspect>> suspects_;
};

}  // namespace

std::optional<std::set<jmethodID>> find_long_running(jvmtiEnv& jvmti, JNIEnv& jni,
                                                     const MethodTest& matters,
                                                     bool has_virtual_threads) {
  const LocalFrame frame(jni);
  Watch watch(jvmti, matters);
  jint count = 0;
  jvmtiStackInfo* all = nullptr;
  if (jvmti.GetAllStackTraces(most_frames, &all, &count) != JVMTI_ERROR_NONE) return std::nullopt;
  jni.EnsureLocalCapacity(count + 64);
  jni.ExceptionClear();
  std::vector<jthread> platform_threads;
  for (const jvmtiStackInfo& info : std::span(all, count)) {
    const std::span frames(info.frame_buffer, info.frame_count);
    watch.add(info.thread, info.frame_count < most_frames ? Stack(frames.rbegin(), frames.rend())
                                                          : stack_of(jvmti, info.thread));
    platform_threads.push_back(info.thread);
  }
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(all));
  if (has_virtual_threads) {
    for (jthread thread : list_virtual_threads(jvmti, jni, platform_threads))
      watch.add(thread, stack_of(jvmti, thread));
  }
  return watch.await_survivors();
}

}  // namespace jitsight::agent
