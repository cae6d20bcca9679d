#include "analysis/methods.h"

#include <algorithm>
#include <utility>

namespace jitsight::analysis {
namespace {

std::vector<LabelWeight> ranked(const std::vector<std::uint64_t>& weight_of_label) {
  std::vector<LabelWeight> weights;
  for (std::size_t i = 0; i < weight_of_label.size(); ++i) {
    if (weight_of_label[i] > 0) weights.push_back({LabelId(i), weight_of_label[i]});
  }
  std::ranges::stable_sort(weights, std::greater(), &LabelWeight::weight);
  return weights;
}

}  // namespace

std::vector<MethodTotal> rank_methods(const CallTree& tree, const Labels& labels, SortBy sort) {
  std::vector<MethodTotal> methods(labels.texts.size());
  // Each label's innermost frame on the present path, and the frames that those hide.
  std::vector<const ShownFrame*> innermost(labels.texts.size()), hidden;
  const auto is_thread = [&](const CallTree::Node& node) {
    return labels.naming.threads && node.parent == 0;
  };
  const auto enter = [&](const CallTree::Node& node) {
    if (is_thread(node)) return;
    const ShownFrame& frame = labels.frames[node.key];
    const ShownFrame* outer = std::exchange(innermost[raw(frame.label)], &frame);
    hidden.push_back(outer);
    MethodTotal& method = methods[raw(frame.label)];
    method.label = frame.label;
    method.self += node.self;
    method.kinds[raw(frame.kind)] += node.total;
    method.trusts[raw(frame.trust)] += node.total;
    if (outer) {
      method.kinds[raw(outer->kind)] -= node.total;
      method.trusts[raw(outer->trust)] -= node.total;
    } else {
      method.total += node.total;
    }
  };
  const auto leave = [&](const CallTree::Node& node) {
    if (is_thread(node)) return;
    innermost[raw(labels.frames[node.key].label)] = hidden.back();
    hidden.pop_back();
  };
  tree.walk(enter, leave);

  std::erase_if(methods, [](const MethodTotal& method) { return method.total == 0; });
  std::ranges::stable_sort(methods, std::greater(), [&](const MethodTotal& m) {
    return sort == SortBy::self ? std::pair(m.self, m.total) : std::pair(m.total, m.self);
  });
  return methods;
}

std::vector<LabelWeight> rank_threads(const profile::Event& event, const Labels& labels) {
  std::vector<std::uint64_t> weights(labels.texts.size());
  for (const profile::Sample& sample : event.samples) {
    weights[raw(labels.frames[labels.of_thread[raw(sample.thread)]].label)] += sample.weight;
  }
  return ranked(weights);
}

std::vector<LabelWeight> rank_callers(const CallTree& tree, const Labels& labels) {
  std::vector<std::uint64_t> weights(labels.texts.size());
  for (CallTree::Index i = 1; i < tree.size(); ++i) {
    if (tree[i].parent != 0) weights[tree[tree[i].parent].key] += tree[i].self;
  }
  return ranked(weights);
}

}  // namespace jitsight::analysis
