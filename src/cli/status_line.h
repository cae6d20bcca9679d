#pragma once

#include <cstdint>
#include <string_view>

namespace jitsight::cli {

// One line of standard error that is rewritten in place. It shows only on a terminal.
class StatusLine {
 public:
  enum class Place : std::uint8_t {
    at_cursor,
    last_row,  // Kept out of the scrolling, for a terminal that another program writes to.
  };

  explicit StatusLine(Place place) : place_(place) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  void show(std::string_view text);
  void clear();

 private:
  Place place_;
  bool shown_ = false;
  int reserved_row_ = 0;
};

}  // namespace jitsight::cli
