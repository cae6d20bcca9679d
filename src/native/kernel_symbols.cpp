#include "native/kernel_symbols.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "base/file.h"
#include "base/text.h"

namespace jitsight::native {

// The file gives no sizes, so a function ends where the next symbol starts. Only the kernel's own
// symbols come in order. Those of its modules follow, each with a tab and the module's name.
std::vector<Symbol> find_kernel_symbols(std::span<const std::uint64_t> addresses,
                                        const std::string& path) {
  constexpr std::size_t type_at = 17, name_at = 19;  // "ffffffff81000000 T name\t[module]\n"
  constexpr std::uint64_t none = ~std::uint64_t{0};
  // Of the symbols that lie between one address and the next: the first, and the last.
  struct Gap {
    std::uint64_t first = none, last = 0;
    std::string last_name;  // Empty if it is no function.
  };
  std::vector<Gap> gaps(addresses.size() + 1);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  for (std::array<char, 1024> text; file && std::fgets(text.data(), text.size(), file.get());) {
    const std::string_view line = text.data();
    if (line.size() <= name_at || line.substr(name_at).starts_with("__pfx_")) continue;
    const auto start = parse_integer<std::uint64_t>(line.substr(0, type_at - 1), 16).value_or(0);
    const bool is_function = contains("tTwW", line.substr(type_at, 1));
    if (start == 0 && is_function) return {};
    Gap& gap = gaps[std::ranges::lower_bound(addresses, start) - addresses.begin()];
    gap.first = std::min(gap.first, start);
    const std::size_t name_end = line.find_first_of("\t\n", name_at);
    if (start >= gap.last) {
      gap.last = start;
      gap.last_name = is_function ? line.substr(name_at, name_end - name_at) : "";
    }
    if (&gap == &gaps.back() && !contains(line, "\t")) break;
  }

  std::vector<Symbol> found;
  for (auto gap = gaps.begin(); gap + 1 != gaps.end(); ++gap) {
    if (gap->last_name.empty()) continue;
    const auto next =
        std::find_if(gap + 1, gaps.end(), [](const Gap& g) { return g.first != none; });
    if (next != gaps.end()) found.push_back({gap->last, next->first - gap->last, gap->last_name});
  }
  return found;
}

std::string boot_id() {
  return std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value_or("")));
}

}  // namespace jitsight::native
