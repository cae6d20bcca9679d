// A library that takes SIGPROF for itself when it is loaded, and chains to nobody.
#include <unistd.h>

#include <csignal>
#include <string_view>

namespace {

void complain(int) {
  constexpr std::string_view text = "the library got SIGPROF\n";
  if (::write(STDOUT_FILENO, text.data(), text.size()) < 0) ::_exit(1);
}

[[gnu::constructor]] void install() { std::signal(SIGPROF, complain); }

}  // namespace
