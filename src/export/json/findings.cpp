#include <nlohmann/json.hpp>

#include "base/text.h"
#include "export/json/parts.h"

namespace jitsight::exports {
namespace {

using analysis::Evidence;
using analysis::Report;

Json frame_with_source(const Report& report, analysis::FrameIndex index) {
  const analysis::ShownFrame& frame = report.labels.frames[report.labels.of_frame[raw(index)]];
  Json entry = frame_of(report, frame);
  if (const auto found = report.excerpts.find(index); found != report.excerpts.end()) {
    entry["source"] = trim(found->second.lines[frame.line - found->second.first_line]);
  }
  return entry;
}

// From root to leaf.
Json frames_of(const Report& report, const analysis::BlamedStack& access) {
  Json frames = Json::array();
  for (const analysis::FrameIndex index : analysis::frames_of_stack(report.profile, access.stack))
    frames.push_back(frame_with_source(report, index));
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

Json json_of(const Report& report, const analysis::Finding& finding) {
  const auto frame_if = [&](std::optional<analysis::FrameIndex> index) {
    return index ? frame_with_source(report, *index) : Json();
  };
  const auto where = finding.stacks.empty() ? std::nullopt : finding.stacks.front().stack;
  return {{"rule", finding.rule},
          {"event", report.profile.events[finding.event].name},
          {"share", finding.share},
          {"title", finding.title},
          {"why", finding.why},
          {"fix", finding.fix},
          {"at", frame_if(finding.at)},
          {"call", frame_if(finding.call)},
          {"own", frame_if(where && where->own ? finding.at : finding.own_frame)},
          {"stack", where ? frames_of(report, *where) : Json::array()},
          {"evidence", EvidenceWriter(report).json_of(finding.evidence)}};
}

void add_breakdown(Json& event, const Report& report, const analysis::Breakdown& breakdown) {
  Json& group = breakdown.group_key.empty() ? event : event[breakdown.group_key];
  EvidenceWriter writer(report);
  writer.add(group, breakdown.summary);
  Json list = Json::array();
  for (const analysis::Finding& finding : breakdown.list)
    list.push_back(writer.json_of(finding.evidence));
  group[breakdown.list_key] = std::move(list);
}

}  // namespace jitsight::exports
