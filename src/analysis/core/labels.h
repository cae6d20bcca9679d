#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace jitsight::analysis {

struct Naming {
  bool threads = false;  // Every stack starts with [THREAD NAME].
  bool lines = false;
  bool signatures = false;
  bool trust = false;  // A frame that is not exact ends in its level: " (repaired)".
};

// The text of a frame. Ids are in the order of the texts, so that ties rank alike in every run.
enum class LabelId : std::uint32_t {};

// A frame as a report shows it. Frames that look the same share one.
struct ShownFrame {
  LabelId label;
  MethodId method;  // One of the methods of that name, for its file.
  std::uint16_t line;
  profile::Kind kind;
  profile::Trust trust;
};

struct Labels {
  Labels(const profile::Profile& profile, Naming naming);

  const std::string& text(LabelId label) const { return texts[raw(label)]; }

  Naming naming;
  std::vector<std::string> texts;
  std::vector<ShownFrame> frames;

  // For each of the profile's frames and threads, an index in `frames`.
  std::vector<std::uint32_t> of_frame, of_thread;
};

}  // namespace jitsight::analysis
