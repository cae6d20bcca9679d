// A library that puts its own SIGSEGV handler in front when it is loaded, as crash reporters do.
// It passes every fault on, and ends the process if the same fault comes back to it.
#include <unistd.h>

#include <csignal>

namespace {

constexpr int status_of_loop = 99;

struct sigaction earlier;
[[gnu::tls_model("initial-exec")]] thread_local const void* passing_on;

void pass_on(int signal, siginfo_t* info, void* context) {
  if (passing_on == context) ::_exit(status_of_loop);
  const void* outer = passing_on;
  passing_on = context;
  earlier.sa_sigaction(signal, info, context);
  passing_on = outer;
}

[[gnu::constructor]] void install() {
  struct sigaction action {};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(SIGSEGV, nullptr, &earlier);
  ::sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace
