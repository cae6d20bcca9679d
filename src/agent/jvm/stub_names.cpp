#include "agent/jvm/stub_names.h"

namespace jitsight::agent {
namespace {

constexpr std::size_t max_stubs = 50'000;

bool holds_many_stubs(std::string_view blob_name) {
  return blob_name.starts_with("StubRoutines") || blob_name == "vtable chunks" ||
         blob_name == "MethodHandles adapters";
}

// JDK 26 and 27 dress the names of generated stubs, each in its own way.
std::string_view plain_name(std::string_view name) {
  constexpr std::string_view prefix = "Stub Generator ", suffix = " (stub gen)", tail = "_stub";
  const std::string_view decorated = name;
  if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  if (name != decorated && name.ends_with(tail)) name.remove_suffix(tail.size());
  return name;
}

}  // namespace

void StubNames::add(std::string_view name, AddressRange code) {
  if (holds_many_stubs(name) || name.starts_with("I2C/C2I") || code.begin >= code.end) return;
  const std::lock_guard lock(mutex_);
  auto old = by_end_.upper_bound(code.begin);
  while (old != by_end_.end() && old->second.code.begin < code.end) old = by_end_.erase(old);
  if (by_end_.size() >= max_stubs) return void(++left_out_);
  by_end_.emplace(code.end, Stub{code, std::string(plain_name(name))});
}

std::string StubNames::name_at(Address pc, std::string_view blob_name) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(pc);
  if (holds_many_stubs(blob_name) && found != by_end_.end() && found->second.code.contains(pc)) {
    return found->second.name;
  }
  return std::string(blob_name);
}

}  // namespace jitsight::agent
