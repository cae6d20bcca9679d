#include "import/collapsed.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/core/report.h"
#include "base/error.h"
#include "base/file.h"

namespace jitsight::import {
namespace {

TEST(CollapsedInput, AnyFramesKeepTheirTotalOrAreRefusedByLine) {
  const auto piece = rc::gen::element<std::string>(
      ";", ";", " ", "/", ".", "::", "$", "$$Lambda$1", "/0x1", "(", "[", "]", "_[i]", "_[j]",
      "tid=", "7", "A", "b", "\xff", "\t", "[broken: ");
  EXPECT_TRUE(rc::check([&] {
    std::string text;
    std::uint64_t total = 0;
    for (const auto& pieces : *rc::gen::container<std::vector<std::vector<std::string>>>(
             4, rc::gen::container<std::vector<std::string>>(piece))) {
      for (const std::string& part : pieces) text += part;
      text += " " + std::to_string(pieces.size()) + "\n";
      total += pieces.size();
    }
    try {
      const Fd nothing_more = open_to_read("/dev/null");
      const auto report = analysis::make_report(
          read_collapsed(nothing_more.get(), text, "stacks", *rc::gen::element("cpu", "alloc")),
          {});
      RC_ASSERT(report.tree(report.profile.events[0], analysis::FoldBy::label).total() == total);
    } catch (const Error& error) {
      RC_ASSERT(std::string(error.what()).find(" does not end in a space") != std::string::npos);
    }
  }));
}

}  // namespace
}  // namespace jitsight::import
