#include "agent/writer/packages.h"

#include "agent/jvm/safe_memory.h"
#include "hotspot/code/method.h"
#include "hotspot/layout/fields.h"

namespace jitsight::agent {
namespace {

constexpr std::size_t max_packages = 5000;
// A generated class may have no origin, where the others of its package have one.
constexpr int attempts_per_package = 8;

}  // namespace

void Packages::note_method(const std::string& holder, Address method) {
  if (is_jdk_class(holder)) return;
  const std::string_view name = recording::Package::name_in(holder);
  auto package = attempts_left_.find(name);
  if (package == attempts_left_.end()) {
    if (attempts_left_.size() == max_packages) return;
    package = attempts_left_.emplace(name, attempts_per_package).first;
  }
  if (package->second <= 0) return;
  --package->second;
  wanted_.push_back({holder, method});
}

// The class may have been unloaded since its sample.
std::optional<std::string> Packages::origin_of(const Memory& memory, const Wanted& wanted) {
  const auto view = hotspot::MethodView::read(memory, vm_, wanted.method);
  if (!view || !hotspot::symbol_is(memory, vm_, view->holder_name, wanted.holder)) return "";
  return sources_.location_of(memory, view->holder);
}

void Packages::write_new() {
  constexpr int written = -1;
  std::erase_if(wanted_, [&](const Wanted& wanted) {
    auto& [name, attempts] = *attempts_left_.find(recording::Package::name_in(wanted.holder));
    if (attempts == written) return true;
    const auto origin =
        with_safe_memory([&](const Memory& memory) { return origin_of(memory, wanted); });
    if (!origin || origin->empty()) return origin.has_value();
    writer_.add(recording::Package{name, *origin});
    attempts = written;
    return true;
  });
}

}  // namespace jitsight::agent
