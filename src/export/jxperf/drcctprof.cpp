// drcctprof.profile.Profile, for the DrCCTProf viewer. The field numbers and conventions are those
// of JXPerf's script/pylib.
#include <map>
#include <protozero/pbf_writer.hpp>
#include <set>
#include <utility>

#include "analysis/core/blamed_stack.h"
#include "export/formats.h"
#include "export/jxperf/source_tree.h"

namespace jitsight::exports {
namespace {

using protozero::pbf_writer;

namespace field {
constexpr int metric_type = 1, sample = 2, context = 3, location = 4, function = 5, source_file = 6,
              string = 7;
}

constexpr std::uint64_t root_id = (std::uint64_t{1} << 63) - 1;

std::uint64_t context_id(SourceTree::Index node) { return node == 0 ? root_id : node; }

// Location 0 and function 0 are the root's, and file 0 stands for none.
class DrcctprofWriter {
 public:
  DrcctprofWriter(const analysis::Report& report, Output& out)
      : report_(report), out_(out), tree_(report), sources_(report.request.sources) {}

  void write() {
    add_metric_type();
    add_samples();
    add_contexts();
    add_file("");
    add_function(0, "root", 0);
    add_location(0, 0, 0);
    for (std::size_t i = 0; i < tree_.lines.size(); ++i) {
      add_location(i + 1, function_of(tree_.lines[i].method), tree_.lines[i].number);
    }
    for (const std::string_view text : strings_.texts()) {
      top().add_bytes(field::string, text.data(), text.size());
    }
    top();
  }

 private:
  // The fields of a message can simply follow each other.
  pbf_writer& top() {
    out_.write(buffer_);
    buffer_.clear();
    return top_;
  }

  void add_metric_type() {
    const profile::Event& event = report_.profile.events.front();
    const auto& objects = report_.objects.front();
    const std::string_view measure = objects              ? objects->metric
                                     : event.waste_kind() ? "wasted accesses"
                                                          : name_of(event.unit);
    constexpr int unsigned_integer = 1;
    pbf_writer metric(top(), field::metric_type);
    metric.add_int64(1, unsigned_integer);
    metric.add_int64(2, strings_("number"));
    metric.add_int64(3, strings_(fmt::format("{} {}", event.name, measure)));
  }

  // The second stack of a pair hangs below the first one's leaf.
  void add_samples() {
    std::map<SourceTree::Index, std::uint64_t> weights;
    for (const StackPair& pair : pairs_of(report_.profile.events.front())) {
      weights[tree_.add(pair.second, tree_.add(pair.first))] += pair.weight;
    }
    for (const auto& [leaf, weight] : weights) {
      pbf_writer sample(top(), field::sample);
      sample.add_uint64(1, context_id(leaf));
      pbf_writer(sample, 2).add_uint64(2, weight);
    }
  }

  void add_contexts() {
    const std::vector<SourceTree::Node>& nodes = tree_.nodes;
    std::vector<SourceTree::Index> first_child(nodes.size()), next_sibling(nodes.size());
    for (auto i = SourceTree::Index(nodes.size() - 1); i > 0; --i) {
      next_sibling[i] = std::exchange(first_child[nodes[i].parent], i);
    }
    for (SourceTree::Index i = 0; i < nodes.size(); ++i) {
      pbf_writer context(top(), field::context);
      context.add_uint64(1, context_id(i));
      if (i > 0) {
        context.add_uint64(2, nodes[i].line + 1);
        context.add_uint64(3, context_id(nodes[i].parent));
      }
      protozero::packed_field_uint64 children(context, 4);
      for (auto child = first_child[i]; child != 0; child = next_sibling[child]) {
        children.add_element(child);
      }
    }
  }

  void add_location(std::uint64_t id, std::uint64_t function, std::uint16_t number) {
    pbf_writer location(top(), field::location);
    location.add_uint64(1, id);
    pbf_writer line(location, 2);
    line.add_uint64(1, function);
    line.add_int64(2, number);
  }

  std::uint64_t function_of(MethodId id) {
    const auto [entry, is_new] = functions_.try_emplace(id, functions_.size() + 1);
    if (!is_new) return entry->second;
    const profile::Method& method = report_.profile.methods[raw(id)];
    const bool has_source = !method.descriptor.empty() && !method.file.empty();
    const std::string found =
        has_source ? sources_.find(analysis::package_of(method), method.file).path : "";
    add_function(entry->second, shown_name(report_, id),
                 add_file(found.empty() ? method.file : found));
    return entry->second;
  }

  void add_function(std::uint64_t id, const std::string& name, std::uint64_t file) {
    pbf_writer function(top(), field::function);
    function.add_uint64(1, id);
    function.add_int64(2, strings_(name));
    function.add_int64(3, strings_(name));
    function.add_uint64(4, file);
  }

  // A file's id is the number of its path.
  std::uint64_t add_file(const std::string& path) {
    const std::uint32_t id = strings_(path);
    if (!files_.insert(id).second) return id;
    pbf_writer file(top(), field::source_file);
    file.add_uint64(1, id);
    file.add_int64(2, id);
    file.add_int64(3, id);
    return id;
  }

  const analysis::Report& report_;
  Output& out_;
  SourceTree tree_;
  program::Sources sources_;
  std::string buffer_;
  pbf_writer top_{buffer_};
  StringTable strings_;
  std::map<MethodId, std::uint64_t> functions_;
  std::set<std::uint32_t> files_;
};

}  // namespace

void write_drcctprof(const analysis::Report& report, Output& out) {
  DrcctprofWriter(report, out).write();
}

}  // namespace jitsight::exports
