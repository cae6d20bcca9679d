#include "cli/words.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/file.h"
#include "base/text.h"

namespace jitsight::cli {

// Not through stdio, which throws or keeps an error when standard error has been closed.
void print_note(std::string_view text) {
  write_all(STDERR_FILENO, fmt::format("jitsight: {}\n", text));
}

std::string shell_word(const std::string& path) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("/._-+,@%", c); };
  const std::string word = printable(path.starts_with('-') ? "./" + path : path);
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace jitsight::cli
