// Writes where the classes of each sampled package were loaded from.
#pragma once

#include <map>

#include "hotspot/heap/code_sources.h"
#include "recording/writer.h"

namespace jitsight::agent {

inline bool is_jdk_class(std::string_view name) {
  return name.starts_with("java/") || name.starts_with("jdk/") || name.starts_with("sun/");
}

class Packages {
 public:
  // Throws if the JVM does not export what this needs.
  Packages(const hotspot::ThreadObjects& heap, const hotspot::VmStructs& structs,
           recording::Writer& writer)
      : vm_(heap.objects.vm), sources_(heap, structs), writer_(writer) {}

  void note_method(const std::string& holder, Address method);
  // Those that a collection kept it from reading stay for the next call.
  void write_new();

 private:
  struct Wanted {
    std::string holder;
    Address method;
  };

  std::optional<std::string> origin_of(const Memory& memory, const Wanted& wanted);

  const hotspot::Vm& vm_;
  hotspot::CodeSources sources_;
  recording::Writer& writer_;
  std::map<std::string, int, std::less<>> attempts_left_;
  std::vector<Wanted> wanted_;
};

}  // namespace jitsight::agent
