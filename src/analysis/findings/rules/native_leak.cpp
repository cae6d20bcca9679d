// The lines whose native blocks pile up.
#include "analysis/findings/rules.h"
#include "base/text.h"

namespace jitsight::analysis {
namespace {

struct UsualLeak {
  std::string_view key;
  std::array<std::string_view, 3> methods;  // The starts of names on the stack.
  std::string_view title, fix;
};

// The first that fits counts, and the last always does.
constexpr UsualLeak causes[] = {
    {"inflater",
     {"java.util.zip.Inflater."},
     "An Inflater is not ended",
     "Call end() on it in a finally block, or close the stream or the ZipFile that made it. A "
     "stream does not end an Inflater that it was given. Otherwise its memory waits for a "
     "collection."},
    {"deflater",
     {"java.util.zip.Deflater."},
     "A Deflater is not ended",
     "Call end() on it in a finally block, or close the stream that made it. A stream does not end "
     "a Deflater that it was given. Otherwise its memory waits for a collection."},
    {"netty",
     {"io.netty.buffer."},
     "Netty's buffers pile up",
     "Call release() on each buffer once, in a finally block. The pool grows in chunks, so this is "
     "the line that needed each new one. -Dio.netty.leakDetection.level=paranoid shows where a "
     "buffer was last used."},
    {"direct-buffer",
     {"java.nio.DirectByteBuffer.<init>", "java.nio.ByteBuffer.allocateDirect"},
     "Direct buffers pile up",
     "Reuse them. A direct buffer is freed only when a collection finds it unreachable, which a "
     "quiet heap puts off. -XX:MaxDirectMemorySize makes the JVM collect at that limit."},
    {"arena",
     {"jdk.internal.foreign."},
     "An arena is not closed",
     "Open it in a try-with-resources statement. The global arena is never freed, and an automatic "
     "one waits for a collection."},
    {"rocksdb",
     {"org.rocksdb."},
     "RocksDB's objects pile up",
     "Close each iterator, snapshot, batch and options object, in a try-with-resources statement. "
     "If it is the block cache that is filling, give that a bound."},
    {"unsafe",
     {"jdk.internal.misc.Unsafe.", "sun.misc.Unsafe.", "Unsafe_"},
     "Memory from Unsafe is not freed",
     "Pair each allocateMemory with a freeMemory, or close the object that owns the memory."},
    {"other",
     {""},
     "Native memory piles up",
     "Close or free what this call returns. If nothing is left to close, the leak is inside the "
     "native function, which --full shows."}};

struct NativeSite {
  Tally tally;
  std::array<std::uint64_t, 4> quarters{};  // Its bytes, by when they were allocated.
};

struct Window {
  Nanos start, length;
};

// In which the blocks were allocated.
Window window_of(const Subject& subject) {
  const profile::Source& last =
      *std::ranges::max_element(subject.profile.sources, {}, &profile::Source::start);
  const profile::Period period = subject.program.report.request.period;
  const Nanos start = period.from.value_or(period.to ? Nanos{} : last.start - age_at_start(last));
  const Nanos end = std::min(last.start + last.snapshot_time, period.to.value_or(Nanos::max()));
  return {start, std::max(end - start, Nanos(4))};
}

std::vector<NativeSite> sites_of(const Subject& subject, Window window) {
  const Program& program = subject.program;
  std::map<std::uint64_t, NativeSite> by_line;
  const auto site_of = [&](StackId stack) -> NativeSite& {
    return by_line[program.line_number(program.blame.frame_of(stack))];
  };
  for (const Sampled& sampled : subject.stacks)
    site_of(sampled.stack).tally.add(program, sampled, program.blame.frame_of(sampled.stack));
  for (const profile::Sample& sample : subject.event.samples)
    site_of(sample.stack)
        .quarters[std::clamp<std::int64_t>((sample.time - window.start) / (window.length / 4), 0,
                                           3)] += sample.weight;
  std::vector<NativeSite> sites;
  for (auto& [line, site] : by_line) sites.push_back(std::move(site));
  return sites;
}

// A pool that filled once has only early blocks, and a ring or a queue only late ones.
bool grows_steadily(const NativeSite& site) {
  const auto [first, second, third, fourth] = site.quarters;
  return std::min({second, third, fourth}) >= (second + third + fourth) / 7 &&
         3 * first < 2 * site.tally.weight;
}

const UsualLeak& cause_of(const Program& program, const std::vector<FrameIndex>& frames) {
  return *std::ranges::find_if(causes, [&](const UsualLeak& cause) {
    return &cause == std::end(causes) - 1 || std::ranges::any_of(frames, [&](FrameIndex frame) {
      return std::ranges::any_of(cause.methods, [&](std::string_view start) {
        return !start.empty() && program.method(frame).name.starts_with(start);
      });
    });
  });
}

}  // namespace

std::vector<Finding> native_leak_rule(const Subject& subject) {
  // The JVM's own needs grow while it warms up.
  constexpr std::uint64_t least_bytes = 1 << 20, least_jvm_bytes = 64 << 20, least_samples = 4;
  if (subject.event.kind != SampleKind::native_block || !subject.event.has_types()) return {};
  const Program& program = subject.program;
  const Window window = window_of(subject);
  std::vector<Finding> findings;
  for (const NativeSite& site : sites_of(subject, window)) {
    const Tally& tally = site.tally;
    if (tally.weight < least_bytes || tally.samples < least_samples ||
        100 * tally.weight < subject.whole || !grows_steadily(site))
      continue;
    // From the blamed frame to the allocator.
    std::vector<FrameIndex> frames = frames_of_stack(subject.profile, tally.where.stack);
    frames.erase(frames.begin(), std::ranges::find(frames, tally.where.blamed));
    if (frames.size() < 2) continue;
    const UsualLeak& cause = cause_of(program, frames);
    const FrameIndex caller = frames[frames.size() - 2];
    const bool is_in_jvm = program.frame(caller).kind == profile::Kind::vm;
    const bool is_of_jvm = cause.key == "other" && is_in_jvm;
    if (is_of_jvm &&
        (tally.weight < least_jvm_bytes || !is_java(program.frame(tally.where.blamed))))
      continue;

    const double rate = double(tally.weight) / to_seconds(window.length);
    const std::string& call = program.method(frames.back()).type;
    Finding& finding = findings.emplace_back(subject.finding("native-leak", tally));
    if (finding.call == frames.back()) finding.call.reset();
    finding.title = cause.title;
    finding.fix = cause.fix;
    finding.why = fmt::format(
        "It allocated all through the recording, by {}. At the end {} in {} had not been freed, "
        "which is {} a minute. A cache that is still filling looks the same.",
        call + (is_in_jvm ? "" : " in " + program.method(caller).name),
        describe_weight(tally.weight, WeightUnit::bytes), counted(rounded(tally.count), "block"),
        describe_weight(std::uint64_t(std::min(60 * rate, 1e18)), WeightUnit::bytes));
    finding.evidence.insert(finding.evidence.end(), {{"bytes", tally.weight},
                                                     {"blocks", tally.count},
                                                     {"bytes_per_second", rate},
                                                     {"call", call},
                                                     {"cause", std::string(cause.key)}});
  }
  return findings;
}

}  // namespace jitsight::analysis
