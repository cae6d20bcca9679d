// Builds the contents of a recording, with no file.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "profile/load.h"
#include "recording/reader.h"

namespace jitsight::tests {

struct Recorded {
  using PlaceKind = recording::PlaceKind;

  explicit Recorded(Nanos interval = std::chrono::milliseconds(10)) {
    contents.progress.finished = true;
    contents.events.push_back({{"cpu", "cpu-clock", interval}, {}});
    thread("main", true);
  }

  ThreadId thread(const std::string& name, bool java, bool named = true) {
    const auto id = ThreadId(contents.threads.size() + 1);
    contents.threads.push_back({id, 100, name, java, named});
    return id;
  }

  // "App.NAME", whose line is 10 from bci 0 and 11 from bci 5.
  MethodId method(const std::string& name, const std::string& descriptor = "()V") {
    const auto id = MethodId(contents.methods.size() + 1);
    contents.methods.push_back({id, "App", name, descriptor, "App.java", {{5, 11}, {0, 10}}});
    return id;
  }

  PlaceId place(recording::Place place) {
    place.id = PlaceId(contents.places.size() + 1);
    return contents.places.emplace_back(std::move(place)).id;
  }

  PlaceId java(const std::string& name, PlaceKind kind = PlaceKind::c2, int bci = 0) {
    return place({.kind = kind, .scopes = {{method(name), bci}}});
  }

  PlaceId function(recording::LibraryKind kind, const std::string& symbol) {
    const auto library = LibraryId(contents.libraries.size() + 1);
    contents.libraries.push_back({library, kind, "/lib/libfoo.so", ""});
    contents.symbols.push_back({library, 16, 16, symbol});
    return place({.kind = PlaceKind::library, .library = library, .offset = 20});
  }

  StackId stack(const std::vector<PlaceId>& root_to_leaf, StackId parent = {}) {
    for (const PlaceId place : root_to_leaf) {
      contents.stacks.push_back({StackId(contents.stacks.size() + 1), parent, place});
      parent = contents.stacks.back().id;
    }
    return parent;
  }

  // Of the first event, and on the main thread unless `sample` names another.
  void sample(const std::vector<PlaceId>& root_to_leaf, recording::Sample sample) {
    sample.stack = stack(root_to_leaf, sample.stack);
    if (sample.thread == ThreadId{}) sample.thread = ThreadId{1};
    contents.events.front().samples.push_back(sample);
  }

  void sample(const std::vector<PlaceId>& root_to_leaf, std::uint32_t weight = 1,
              ThreadId thread = {}) {
    sample(root_to_leaf, {.thread = thread, .weight = weight, .state = {}});
  }

  profile::Profile load() const { return profile::from_recording(contents, "test.data"); }

  recording::Contents contents;
};

inline std::vector<std::string> warning_codes(const profile::Profile& profile) {
  std::vector<std::string> codes;
  for (const profile::Warning& warning : profile.warnings) codes.push_back(warning.code);
  return codes;
}

}  // namespace jitsight::tests
