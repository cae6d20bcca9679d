#include "analysis/core/methods.h"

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

// For each shown frame, the weight of the samples in which it is the innermost one of its label.
std::vector<std::uint64_t> innermost_weights(const CallTree& tree, const Labels& labels) {
  // The extra slot takes the weight that an outermost frame has nobody to take from.
  const auto nobody = std::uint32_t(labels.frames.size());
  std::vector<std::uint64_t> weights(nobody + 1);
  std::vector<LabelId> label_of;
  for (const ShownFrame& frame : labels.frames) label_of.push_back(frame.label);
  // Each label's innermost frame on the present path, and the frames that those hide.
  std::vector<std::uint32_t> innermost(labels.texts.size(), nobody), hidden;
  const auto is_thread = [&](const CallTree::Node& node) {
    return labels.naming.threads && node.parent == 0;
  };
  const auto enter = [&](const CallTree::Node& node) {
    if (is_thread(node)) return;
    hidden.push_back(std::exchange(innermost[raw(label_of[node.key])], node.key));
    weights[node.key] += node.total;
    weights[hidden.back()] -= node.total;
  };
  const auto leave = [&](const CallTree::Node& node) {
    if (is_thread(node)) return;
    innermost[raw(label_of[node.key])] = hidden.back();
    hidden.pop_back();
  };
  tree.walk(enter, leave);
  weights.pop_back();
  return weights;
}

}  // namespace

std::vector<MethodTotal> rank_methods(const CallTree& tree, const Labels& labels, SortBy sort) {
  const std::vector<std::uint64_t> weights = innermost_weights(tree, labels);
  std::vector<MethodTotal> methods(labels.texts.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const ShownFrame& frame = labels.frames[i];
    MethodTotal& method = methods[raw(frame.label)];
    method.label = frame.label;
    method.total += weights[i];
    method.kinds[raw(frame.kind)] += weights[i];
    method.trusts[raw(frame.trust)] += weights[i];
  }
  for (CallTree::Index i = 1; i < tree.size(); ++i) {
    if (tree[i].self > 0) methods[raw(labels.frames[tree[i].key].label)].self += tree[i].self;
  }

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
