#include "analysis/core/labels.h"

#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/id_map.h"

namespace jitsight::analysis {
namespace {

constexpr std::size_t max_text_bytes = 256 << 20;

const std::string& name_of(const profile::Method& method, Naming naming) {
  return naming.signatures ? method.signature : method.name;
}

// For each method, the first that has its name and file: overloads, and copies from other files.
std::vector<MethodId> first_namesakes(const profile::Profile& profile, Naming naming) {
  std::unordered_map<std::string, MethodId> firsts;
  std::vector<MethodId> namesakes;
  for (const profile::Method& method : profile.methods) {
    const std::string key = name_of(method, naming) + '\n' + method.file;
    namesakes.push_back(firsts.try_emplace(key, MethodId(namesakes.size())).first->second);
  }
  return namesakes;
}

}  // namespace

Labels::Labels(const profile::Profile& profile, Naming naming) : naming(naming) {
  // Labels are numbered as they come, and then again in the order of their texts.
  std::map<std::string, LabelId> ids;
  std::size_t text_bytes = 0;
  const auto label_of = [&](std::string text) {
    if ((text_bytes += text.size()) > max_text_bytes) {
      throw Error(
          "the frames' names are over the limit of 256 MiB. Leave out --lines and --signatures.");
    }
    text.shrink_to_fit();
    return ids.try_emplace(std::move(text), LabelId(ids.size() + 1)).first->second;
  };
  const auto add = [&](ShownFrame frame) {
    frames.push_back(frame);
    return std::uint32_t(frames.size());
  };

  const std::vector<MethodId> namesakes = first_namesakes(profile, naming);
  IdMap<LabelId> method_labels;
  IdMap<std::uint32_t> numbers, thread_numbers;
  for (const profile::Frame& frame : profile.frames) {
    const MethodId method = namesakes[raw(frame.method)];
    const std::uint16_t line = naming.lines ? frame.line : 0;
    const profile::Trust trust = naming.trust ? frame.trust : profile::Trust::exact;
    const LabelId label = method_labels.intern(pair_key(raw(method), line << 8 | raw(trust)), [&] {
      std::string text = name_of(profile.method_of(frame), naming);
      if (line != 0) text += ":" + std::to_string(line);
      if (trust != profile::Trust::exact) text.append(" (").append(name_of(trust)).append(")");
      return label_of(std::move(text));
    });
    const std::uint32_t look =
        std::uint32_t{frame.line} << 16 | raw(frame.kind) << 8 | raw(frame.trust);
    const std::uint32_t number = numbers.intern(pair_key(raw(method), look), [&] {
      return add({label, method, frame.line, frame.kind, frame.trust});
    });
    of_frame.push_back(number - 1);
  }
  for (const profile::Thread& thread : profile.threads) {
    const LabelId label = label_of("[" + thread.name + "]");
    const std::uint32_t number = thread_numbers.intern(raw(label), [&] {
      return add({label, MethodId{}, 0, profile::Kind::none, profile::Trust::exact});
    });
    of_thread.push_back(number - 1);
  }

  std::vector<LabelId> sorted(ids.size() + 1);
  while (!ids.empty()) {
    auto entry = ids.extract(ids.begin());
    sorted[raw(entry.mapped())] = LabelId(texts.size());
    texts.push_back(std::move(entry.key()));
  }
  for (ShownFrame& frame : frames) frame.label = sorted[raw(frame.label)];
}

}  // namespace jitsight::analysis
