#include "cli/status_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/file.h"

namespace jitsight::cli {
namespace {

constexpr std::string_view save_cursor = "\0337", restore_cursor = "\0338";
constexpr std::string_view erase_line = "\r\033[K", erase_below = "\033[J", scroll_all = "\033[r";
// Down and up again in the same column, which scrolls if the cursor was in the last row.
constexpr std::string_view free_last_row = "\033D\033[A";

bool may_draw() {
  const char* type = std::getenv("TERM");
  if (!::isatty(STDERR_FILENO) || (type && std::string_view(type) == "dumb")) return false;
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  return foreground < 0 || foreground == ::getpgrp();
}

}  // namespace

void StatusLine::show(std::string_view text) {
  if (!may_draw()) return;
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  if (size.ws_col > 0) text = text.substr(0, size.ws_col - 1);
  const int row = place_ == Place::last_row && size.ws_row > 2 ? size.ws_row : 0;
  if (row != reserved_row_) clear();

  std::string output = fmt::format("{}{}", erase_line, text);
  if (row > 0) {
    output = fmt::format("{}{}\033[1;{}r\033[{}H{}{}", shown_ ? "" : free_last_row, save_cursor,
                         row - 1, row, output, restore_cursor);
  }
  write_all(STDERR_FILENO, output);
  shown_ = true;
  reserved_row_ = row;
}

void StatusLine::clear() {
  if (!shown_) return;
  shown_ = false;
  write_all(STDERR_FILENO, reserved_row_ == 0
                               ? std::string(erase_line)
                               : fmt::format("{}{}\033[{}H{}{}", save_cursor, scroll_all,
                                             reserved_row_, erase_below, restore_cursor));
}

}  // namespace jitsight::cli
