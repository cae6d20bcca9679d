// The text of JXPerf's script/process_raw_data.py. Scripts parse it, so its spacing is kept.
#include <algorithm>
#include <map>
#include <utility>

#include "export/formats.h"
#include "export/jxperf/source_tree.h"

namespace jitsight::exports {
namespace {

using profile::ObjectKind;
using Index = SourceTree::Index;

constexpr const char* unknown = "??";
constexpr std::string_view redundant_with =
    "*********************************REDUNDANT WITH*********************************\n";
constexpr std::string_view access_to_object =
    "***********************Access to the object above***********************\n";

// The agent records JXPerf's AllocTimes mode as alloc at this rate, and its Heap mode at another.
constexpr std::uint64_t alloc_times_period = 64 << 10;

// As Python spells a float that was rounded to two decimals.
std::string percentage(std::uint64_t part, std::uint64_t whole) {
  std::string text = fmt::format("{:.2f}", 100 * analysis::share(part, whole));
  if (text.ends_with('0')) text.pop_back();
  return text + "%";
}

struct Entry {
  Index first, second;
  std::uint16_t page_node = 0;
  std::uint64_t value = 0, matches = 0;
};

class AgentDataWriter {
 public:
  AgentDataWriter(const analysis::Report& report, Output& out)
      : report_(report), event_(report.profile.events.front()), out_(out), tree_(report) {}

  void write() {
    if (event_.waste_kind()) return write_waste();
    if (event_.object_kind() == ObjectKind::objects) return write_objects();
    if (event_.object_kind() == ObjectKind::numa) return write_numa();
    if (event_.object_kind() == ObjectKind::reuse) return write_reuse();
    if (event_.has_types()) {
      return event_.period == alloc_times_period ? write_allocation_times() : write_heap();
    }
    write_generic();
  }

 private:
  // JXPerf knows no types, so a stack that ends in one ends in its caller.
  Index node_of(StackId stack) {
    const profile::Profile& profile = report_.profile;
    const profile::Stack leaf = profile.stacks[raw(stack)];
    const bool is_type = stack != StackId{} && profile.places[raw(leaf.place)].kind ==
                                                   recording::PlaceKind::allocated_type;
    return tree_.add(is_type ? leaf.parent : stack);
  }

  Entry& entry_of(StackId first, StackId second, std::uint16_t page_node = 0) {
    const Entry entry{node_of(first), node_of(second), page_node};
    return entries_.try_emplace({entry.first, entry.second, page_node}, entry).first->second;
  }

  void add_pairs() {
    for (const StackPair& pair : pairs_of(event_))
      entry_of(pair.first, pair.second).value += pair.weight;
  }

  std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const auto& [key, entry] : entries_) sum += entry.value;
    return sum;
  }

  std::vector<Entry> take_ranked() {
    std::vector<Entry> ranked;
    for (const auto& [key, entry] : std::exchange(entries_, {})) {
      if (entry.value > 0) ranked.push_back(entry);
    }
    std::ranges::stable_sort(ranked, std::greater(), &Entry::value);
    return ranked;
  }

  void write_heading(std::string_view title) { out_.print("{:-<23}{}{:-<30}\n", "", title, ""); }

  void write_frames(Index leaf, const std::string& page_node = "") {
    for (std::size_t i = frame_starts_.size(); i < tree_.lines.size(); ++i) {
      const auto [method, number] = tree_.lines[i];
      const std::string& file = report_.profile.methods[raw(method)].file;
      frame_starts_.push_back(fmt::format("{}({}:{} ", shown_name(report_, method),
                                          file.empty() ? unknown : file,
                                          number == 0 ? unknown : std::to_string(number)));
    }
    if (leaf == 0) out_.print("{0}.{0}({0}:{0} )\n", unknown);
    for (Index at = leaf; at != 0; at = tree_.nodes[at].parent) path_.push_back(at);
    for (; !path_.empty(); path_.pop_back()) {
      out_.write(frame_starts_[tree_.nodes[path_.back()].line]);
      if (path_.size() == 1) out_.write(page_node);
      out_.write(")\n");
    }
  }

  void write_stack(const Entry& entry) {
    out_.write("\n");
    write_frames(entry.second);
  }

  void write_pair(const Entry& entry, std::string_view separator,
                  const std::string& page_node = "") {
    out_.write("\n");
    write_frames(entry.first);
    out_.write(separator);
    write_frames(entry.second, page_node);
  }

  void write_waste() {
    add_pairs();
    const std::uint64_t wasted = total();
    std::uint64_t judged = 0;
    for (const profile::Verdict& verdict : event_.verdicts) judged += verdict.weight;
    if (wasted > 0 && event_.waste_kind() != profile::WasteKind::dead_store) {
      write_heading("Precise Redundancy");
    }
    for (const Entry& entry : take_ranked()) {
      write_pair(entry, redundant_with);
      out_.print("\nFraction: {}\n", percentage(entry.value, wasted));
    }
    out_.print("\nTotal Bytes: {}\nTotal Redundant Bytes: {}\nTotal Redundancy Fraction: {}",
               judged, wasted, percentage(wasted, judged));
  }

  void write_objects() {
    for (const profile::Allocation& made : event_.allocations)
      entry_of({}, made.stack).value += made.count;
    const std::uint64_t allocations = total();
    if (allocations > 0) write_heading("Allocation Times");
    for (const Entry& entry : take_ranked()) {
      write_stack(entry);
      out_.print("\nFraction: {}\n", percentage(entry.value, allocations));
    }
    add_pairs();
    const std::uint64_t cost = total();
    const std::string_view metric = event_.weighting == "cache-misses"  ? "L1 Cache Misses"
                                    : event_.weighting == "page-faults" ? "Page Faults"
                                                                        : "Stall Time (estimated)";
    if (cost > 0 && allocations > 0) out_.write("\n");
    if (cost > 0) write_heading(metric);
    for (const Entry& entry : take_ranked()) {
      write_pair(entry, access_to_object);
      out_.print("Fraction: {}\n", percentage(entry.value, cost));
    }
    out_.print("\nTotal Allocation Times: {}\nTotal {}: {}", allocations, metric, cost);
  }

  void write_numa() {
    std::uint64_t matches = 0;
    for (const recording::Access& row : event_.accesses) {
      Entry& entry = entry_of(row.first, row.second, row.page_node);
      (row.page_node == row.cpu_node ? entry.matches : entry.value) += row.weight;
      if (row.page_node == row.cpu_node) matches += row.weight;
    }
    const std::uint64_t mismatches = total();
    for (const Entry& entry : take_ranked()) {
      write_pair(entry, access_to_object, std::to_string(entry.page_node));
      const std::uint64_t all = entry.matches + entry.value;
      out_.print(
          "\nFraction of Mismatch: {}; Match Times: {} Mismatch Times: {} "
          "Match Percentage: {}; Mismatch Percentage: {}\n",
          percentage(entry.value, mismatches), entry.matches, entry.value,
          percentage(entry.matches, all), percentage(entry.value, all));
    }
    out_.print("\nTotal Match Times: {}\nTotal Mismatch Times: {}", matches, mismatches);
  }

  void write_reuse() {
    std::uint64_t accesses = 0;
    for (const recording::Access& row : event_.accesses) {
      entry_of(row.first, row.second).value += row.weight * row.gap.count();
      accesses += row.weight;
    }
    write_heading("Reuse Distance Analysis");
    for (const Entry& entry : take_ranked()) {
      write_pair(entry, redundant_with);
      out_.print("\nReuse Distance: {}\n", entry.value);
    }
    out_.print("\nTotal Memory Access Times: {}", accesses);
  }

  void write_heap() {
    add_pairs();
    write_heading("Heap Analysis");
    for (const Entry& entry : take_ranked()) {
      write_stack(entry);
      out_.print("\nObject allocation size: {}bytes\n", entry.value);
    }
  }

  void write_allocation_times() {
    for (const profile::Sample& sample : event_.samples)
      entry_of({}, sample.stack).value += sample.count;
    const std::uint64_t allocations = total();
    write_heading("Allocation Times Analysis");
    for (const Entry& entry : take_ranked()) {
      write_stack(entry);
      out_.print("\nAllocation Times: {}\n", entry.value);
    }
    out_.print("\nTotal Allocation Times: {}", allocations);
  }

  void write_generic() {
    add_pairs();
    const auto period =
        double(std::max<std::uint64_t>({1, event_.period, std::uint64_t(event_.interval.count())}));
    const double counted = double(total()) * period;
    write_heading("Generic Counter");
    for (const Entry& entry : take_ranked()) {
      write_stack(entry);
      out_.print("\nGeneric Counter: {:.1f}\n", double(entry.value) * period);
    }
    out_.print("\nTotal Generic Counter: {:.0f}", counted);
  }

  const analysis::Report& report_;
  const profile::Event& event_;
  Output& out_;
  SourceTree tree_;
  std::map<std::tuple<Index, Index, std::uint16_t>, Entry> entries_;
  std::vector<std::string> frame_starts_;
  std::vector<Index> path_;
};

}  // namespace

std::string why_not_agent_data(const profile::Event& event, std::span<const profile::Event>) {
  const bool has_layout = event.kind != SampleKind::live_object && !is_native_memory(event.kind) &&
                          event.kind != SampleKind::lock_wait &&
                          event.object_kind() != ObjectKind::false_sharing;
  return has_layout ? "" : "JXPerf has no layout for it";
}

void write_agent_data(const analysis::Report& report, Output& out) {
  AgentDataWriter(report, out).write();
}

}  // namespace jitsight::exports
