// Prints the seconds that a text report of a recording takes: rule_time FILE with|without
// The second word says whether the rules run.
#include <fcntl.h>

#include <cstdio>

#include "base/file.h"
#include "export/formats.h"
#include "import/load.h"

int main(int argc, char** argv) {
  using namespace jitsight;
  if (argc != 3) return 2;
  const Nanos began = now();
  const Fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  exports::Output out(nowhere.get(), "nowhere");
  const analysis::Request request{.wants_findings = std::string_view(argv[2]) == "with"};
  exports::write_text(analysis::make_report(import::load({argv[1]}), request), out);
  std::printf("%f\n", to_seconds(now() - began));
}
