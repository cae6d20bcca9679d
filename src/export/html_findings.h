// What an analysis found in one event, in the form that the page shows for all of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"

namespace jitsight::exports::html {

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::size_t figures;  // How many of the first columns hold numbers.
  std::vector<std::vector<std::string>> rows{};
};

std::string json_of(const Table& table);

struct Side {
  std::string role;
  std::optional<analysis::Access> access;
};

// Stacks to show side by side. The heading is the title, and then the frame.
struct Pair {
  std::string title{};
  std::optional<analysis::FrameIndex> frame{};
  std::vector<std::string> figures{};
  std::string meaning{}, note{};
  std::vector<Side> sides{};
};

// A sentence for the summary, around the pair's frame.
struct Headline {
  std::string figure, before, after;
};

struct Findings {
  // In order of rank. Only the first few keep their headline.
  void add(const analysis::Report& report, const Pair& pair, const Headline& headline);

  std::string lead{};  // The answer as a whole, or why there is none.
  std::vector<Table> tables{};
  std::vector<std::string> headlines{}, pairs{};  // As JSON.
};

// In html_analyses.cpp. The lead is empty if the event has no analysis.
Findings findings_of(const analysis::Report& report, std::size_t index);

}  // namespace jitsight::exports::html
