// A library that takes every signal that jitsight could sample with, and ignores what arrives.
#include <csignal>
#include <initializer_list>

namespace {

[[gnu::constructor]] void install() {
  for (const int signal : {SIGPROF, SIGVTALRM, SIGSTKFLT, SIGPWR}) std::signal(signal, [](int) {});
}

}  // namespace
