#include "export/interchange.h"

#include <algorithm>

#include "analysis/core/blamed_stack.h"

namespace jitsight::exports {

std::string source_path(const profile::Method& method) {
  if (method.file.empty() || method.descriptor.empty()) return method.file;
  std::string folder = analysis::package_of(method);
  std::ranges::replace(folder, '.', '/');
  return folder.empty() ? method.file : folder + "/" + method.file;
}

CoveredTime covered_time(const analysis::Report& report) {
  // A damaged file may hold any time, and the sums below must not overflow.
  const auto bounded = [](Nanos time) { return std::clamp(time, Nanos{}, Nanos::max() / 2); };
  const profile::Period& period = report.request.period;
  Nanos first = Nanos::max(), last{};
  for (const profile::Source& source : report.profile.sources) {
    const Nanos start = bounded(source.process.started_at), length = bounded(source.progress.time);
    const auto at = [&](Nanos time) {
      return start + std::clamp(time - source.start, Nanos{}, length);
    };
    first = std::min(first, at(period.from.value_or(Nanos{})));
    last = std::max(last, at(period.to.value_or(Nanos::max())));
  }
  return {first, last - first};
}

}  // namespace jitsight::exports
