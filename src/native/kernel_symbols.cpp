#include "native/kernel_symbols.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "base/text.h"

namespace jitsight::native {
namespace {

constexpr std::uint64_t high_half = 0xffff'ffff'0000'0000;

}  // namespace

KernelSymbols::KernelSymbols(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  for (std::array<char, 1024> line; file && std::fgets(line.data(), line.size(), file.get());) {
    add(line.data());
  }
  // The kernel's own come in order, and only its modules' do not.
  const auto unsorted = std::ranges::is_sorted_until(entries_, {}, &Entry::address);
  std::ranges::stable_sort(unsorted, entries_.end(), {}, &Entry::address);
  std::ranges::inplace_merge(entries_, unsorted, {}, &Entry::address);
}

// "ffffffff81000000 T name\t[module]\n"
void KernelSymbols::add(std::string_view line) {
  constexpr std::size_t type_at = 17, name_at = 19;
  if (line.size() <= name_at || line.substr(name_at).starts_with("__pfx_")) return;
  const auto address = parse_integer<std::uint64_t>(line.substr(0, type_at - 1), 16);
  const std::string_view name =
      line.substr(name_at, std::min(line.find('\t'), line.find('\n')) - name_at);
  if (!address || *address < high_half) return;

  // The file gives no sizes, so a run of data symbols is kept as one nameless end mark.
  if (contains("tTwW", line.substr(type_at, 1))) {
    entries_.push_back({std::uint32_t(*address), std::uint32_t(names_.size())});
    names_.insert(names_.end(), name.begin(), name.end());
    names_.push_back('\0');
  } else if (!entries_.empty() && entries_.back().name != 0) {
    entries_.push_back({std::uint32_t(*address), 0});
  }
}

std::optional<Symbol> KernelSymbols::find(std::uint64_t address) const {
  const auto next = std::ranges::upper_bound(entries_, std::uint32_t(address), {}, &Entry::address);
  if (address < high_half || next == entries_.begin() || next == entries_.end())
    return std::nullopt;
  const Entry& entry = next[-1];
  if (entry.name == 0) return std::nullopt;
  const auto name = names_.begin() + entry.name;
  return Symbol{high_half | entry.address, next->address - entry.address,
                std::string(name, std::find(name, names_.end(), '\0'))};
}

}  // namespace jitsight::native
