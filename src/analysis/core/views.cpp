#include "analysis/core/views.h"

#include <map>

#include "analysis/core/blamed_stack.h"
#include "base/text.h"

namespace jitsight::analysis {
namespace {

using Index = CallTree::Index;

// A sample counts once for a key, however often that is on its stack.
template <typename KeyOf>
std::vector<std::uint64_t> totals_by_key(const CallTree& tree, std::size_t keys, KeyOf key_of) {
  std::vector<std::uint64_t> totals(keys);
  std::vector<std::uint32_t> open(keys);
  tree.walk(
      [&](const CallTree::Node& node) {
        if (open[key_of(node)]++ == 0) totals[key_of(node)] += node.total;
      },
      [&](const CallTree::Node& node) { --open[key_of(node)]; });
  return totals;
}

std::vector<bool> own_labels(const profile::Profile& profile, const Labels& labels) {
  std::vector<bool> is_own(labels.texts.size());
  for (const ShownFrame& frame : labels.frames) {
    if (profile.methods[raw(frame.method)].is_own) is_own[raw(frame.label)] = true;
  }
  return is_own;
}

std::string group_of(const profile::Profile& profile, const ShownFrame& frame, GroupBy by) {
  const profile::Method& method = profile.methods[raw(frame.method)];
  if (method.descriptor.empty() &&
      !may_be_java(profile, {.method = frame.method, .kind = frame.kind}))
    return frame.kind == profile::Kind::none ? "" : "[" + std::string(name_of(frame.kind)) + "]";
  if (by == GroupBy::type) return class_of(method);
  const std::string package = package_of(method);
  return package.empty() ? "(unnamed package)" : package;
}

}  // namespace

CallTree own_tree(const profile::Profile& profile, const CallTree& tree, const Labels& labels) {
  const std::vector<bool> is_own = own_labels(profile, labels);
  // A lambda's class only forwards the call.
  std::vector<bool> forwards;
  for (const std::string& text : labels.texts) forwards.push_back(contains(text, "$$Lambda."));

  CallTree own;
  std::vector<Index> nodes(tree.size());
  std::vector<bool> ends_in_own(tree.size());
  for (Index i = 1; i < tree.size(); ++i) {
    const auto label = raw(labels.frames[tree[i].key].label);
    const Index parent = tree[i].parent;
    const bool is_call = ends_in_own[parent] && !forwards[label];
    const bool is_thread = labels.naming.threads && parent == 0;
    nodes[i] =
        is_own[label] || is_call || is_thread ? own.child(nodes[parent], label) : nodes[parent];
    ends_in_own[i] = is_own[label] || (ends_in_own[parent] && !is_call);
    own.add_weight(nodes[i], tree[i].self);
  }
  own.finish();
  return own;
}

CallTree callee_tree(const CallTree& tree, const Labels& labels, const std::vector<bool>& methods) {
  CallTree callees;
  std::vector<Index> nodes(tree.size());
  for (Index i = 1; i < tree.size(); ++i) {
    const ShownFrame& frame = labels.frames[tree[i].key];
    const Index parent = nodes[tree[i].parent];
    if (parent == 0 && !methods[raw(frame.method)]) continue;
    nodes[i] = callees.child(parent, raw(frame.label));
    callees.add_weight(nodes[i], tree[i].self);
  }
  callees.finish();
  return callees;
}

std::vector<OwnMethod> rank_own_methods(const profile::Profile& profile, const CallTree& own,
                                        const Labels& labels) {
  const std::vector<bool> is_own = own_labels(profile, labels);
  std::vector<OwnMethod> methods(labels.texts.size());
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> calls;
  for (Index i = 1; i < own.size(); ++i) {
    const CallTree::Node& node = own[i];
    if (node.self == 0) continue;
    if (is_own[node.key]) {
      methods[node.key].weight += node.self;
    } else if (node.parent != 0) {
      OwnMethod& caller = methods[own[node.parent].key];
      caller.weight += node.self;
      const std::uint64_t weight = calls[{own[node.parent].key, node.key}] += node.self;
      if (weight <= caller.call_weight) continue;
      caller.call = LabelId(node.key);
      caller.call_weight = weight;
    }
  }
  const auto totals =
      totals_by_key(own, methods.size(), [](const CallTree::Node& node) { return node.key; });
  for (std::size_t i = 0; i < methods.size(); ++i) {
    methods[i].label = LabelId(i);
    methods[i].total = totals[i];
  }
  std::erase_if(methods, [](const OwnMethod& method) { return method.weight == 0; });
  std::ranges::stable_sort(methods, std::greater(), &OwnMethod::weight);
  return methods;
}

std::vector<Group> rank_groups(const profile::Profile& profile, const CallTree& tree,
                               const Labels& labels, GroupBy by) {
  // Group 0 has the threads, types and marks. Their weight stays with the frame before them.
  std::vector<Group> groups(1);
  std::map<std::string, std::uint32_t> numbers{{"", 0}};
  std::vector<std::uint32_t> of_frame;
  for (const ShownFrame& frame : labels.frames) {
    const auto [entry, is_new] = numbers.try_emplace(group_of(profile, frame, by), groups.size());
    if (is_new) groups.push_back({entry->first});
    of_frame.push_back(entry->second);
  }
  for (Index i = 1; i < tree.size(); ++i) {
    const bool passes_on = of_frame[tree[i].key] == 0 && tree[i].parent != 0;
    groups[of_frame[tree[passes_on ? tree[i].parent : i].key]].self += tree[i].self;
  }
  const auto totals = totals_by_key(tree, groups.size(),
                                    [&](const CallTree::Node& node) { return of_frame[node.key]; });
  for (std::size_t i = 1; i < groups.size(); ++i) groups[i].total = totals[i];
  groups.front() = {"[other]", groups.front().self, groups.front().self};
  std::erase_if(groups, [](const Group& group) { return group.total == 0; });
  std::ranges::stable_sort(groups, std::greater(),
                           [](const Group& group) { return std::pair(group.self, group.total); });
  return groups;
}

std::string pool_of(const std::string& thread_name) {
  const std::size_t end = thread_name.find_last_not_of("0123456789") + 1;
  return end == thread_name.size() ? thread_name : thread_name.substr(0, end) + "*";
}

std::vector<Group> rank_pools(const profile::Profile& profile, const profile::Event& event) {
  std::vector<std::uint64_t> weights(profile.threads.size());
  for (const profile::Sample& sample : event.samples) weights[raw(sample.thread)] += sample.weight;

  std::map<std::string, std::uint64_t> pools;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0) pools[pool_of(profile.threads[i].name)] += weights[i];
  }
  std::vector<Group> groups;
  for (const auto& [name, weight] : pools) groups.push_back({name, weight, weight});
  std::ranges::stable_sort(groups, std::greater(), &Group::self);
  return groups;
}

}  // namespace jitsight::analysis
