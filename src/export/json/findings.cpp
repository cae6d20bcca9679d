#include <nlohmann/json.hpp>

#include "base/text.h"
#include "export/json/parts.h"

namespace jitsight::exports {
namespace {

using analysis::Evidence;
using analysis::Report;

// From root to leaf.
Json frames_of(const Report& report, const analysis::BlamedStack& access) {
  Json frames = Json::array();
  for (const analysis::FrameIndex index : analysis::frames_of_stack(report.profile, access.stack)) {
    const analysis::ShownFrame& frame = report.labels.frames[report.labels.of_frame[raw(index)]];
    Json entry = frame_of(report, frame);
    if (const auto found = report.excerpts.find(index); found != report.excerpts.end()) {
      entry["source"] = trim(found->second.lines[frame.line - found->second.first_line]);
    }
    frames.push_back(std::move(entry));
  }
  return frames;
}

class EvidenceWriter {
 public:
  explicit EvidenceWriter(const Report& report) : report_(report) {}

  // Past the limit of listed frames, a finding has its blamed frames and no stacks.
  void add(Json& object, const Evidence& evidence) {
    for (const auto& [key, value] : evidence) {
      if (std::holds_alternative<analysis::FramesOf>(value) && listed_frames_ >= max_listed_frames)
        continue;
      Json converted = std::visit([&](const auto& one) { return json_of(one); }, value);
      object[key] = std::move(converted);
    }
  }

  Json json_of(const Evidence& evidence) {
    Json object = Json::object();
    add(object, evidence);
    return object;
  }

 private:
  template <typename Scalar>
  static Json json_of(const Scalar& value) {
    return value;
  }

  Json json_of(const std::vector<Evidence>& items) {
    Json list = Json::array();
    for (const Evidence& item : items) list.push_back(json_of(item));
    return list;
  }

  Json json_of(const analysis::BlamedFrameOf& of) {
    const analysis::Labels& labels = report_.labels;
    return of.stack ? frame_of(report_, labels.frames[labels.of_frame[raw(of.stack->blamed)]])
                    : Json();
  }

  Json json_of(const analysis::FramesOf& of) {
    Json frames = of.stack ? frames_of(report_, *of.stack) : Json::array();
    listed_frames_ += frames.size();
    return frames;
  }

  const Report& report_;
  std::size_t listed_frames_ = 0;
};

}  // namespace

void add_findings(Json& event, const Report& report, const analysis::Findings& findings) {
  Json& group = findings.group_key.empty() ? event : event[findings.group_key];
  EvidenceWriter writer(report);
  writer.add(group, findings.summary);
  Json list = Json::array();
  for (const analysis::Finding& finding : findings.list)
    list.push_back(writer.json_of(finding.evidence));
  group[findings.list_key] = std::move(list);
}

}  // namespace jitsight::exports
