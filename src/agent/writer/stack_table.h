// Turns what handlers send about code and stacks into records, each written once.
#pragma once

#include "agent/jvm/stub_names.h"
#include "agent/signal/catalog.h"
#include "agent/writer/code_copier.h"
#include "agent/writer/libraries.h"
#include "agent/writer/packages.h"
#include "base/id_map.h"

namespace jitsight::agent {

class StackTable {
 public:
  StackTable(const sampling::CatalogSources& sources, const StubNames& stub_names,
             Libraries& libraries, std::optional<CodeCopier>& code,
             std::optional<Packages>& packages, recording::Writer& writer)
      : sources_(sources),
        stub_names_(stub_names),
        libraries_(libraries),
        code_(code),
        packages_(packages),
        writer_(writer) {}

  void define_method(sampling::Bytes message);
  void define_site(sampling::Bytes message);

  // `frames` is leaf first.
  StackId intern(std::span<const sampling::FrameWord> frames);

  // Has the bytecodes of the application's innermost frames copied. Its code may never be sampled
  // itself, and the rules need to know what it asked the JDK for.
  void want_callers(std::span<const sampling::FrameWord> frames);

  void reset() {
    places_.clear();
    stacks_.clear();
    last_stack_.clear();
  }

 private:
  struct Step {
    sampling::FrameWord frame;
    StackId stack;
  };

  PlaceId place_of(sampling::FrameWord frame);
  recording::Place describe(sampling::FrameWord frame);

  const sampling::CatalogSources& sources_;
  const StubNames& stub_names_;
  Libraries& libraries_;
  std::optional<CodeCopier>& code_;
  std::optional<Packages>& packages_;
  recording::Writer& writer_;
  IdMap<PlaceId> places_;
  IdMap<StackId> stacks_;
  IdMap<MethodId> outside_jdk_;
  IdMap<MethodId> callers_;  // Those of them at a call, by its place and by rank from the inside.
  std::vector<Step> last_stack_;  // Root first. The next one mostly starts the same way.
};

}  // namespace jitsight::agent
