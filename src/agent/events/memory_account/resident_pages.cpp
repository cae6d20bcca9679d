// smaps would hold the lock of the address space for a whole mapping, which for a large heap stops
// every mmap for a long time. pagemap and mincore hold it for a few pages.
#include "agent/events/memory_account/resident_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "base/file.h"

namespace jitsight::agent {
namespace {

constexpr std::size_t pages_at_once = 4096;

std::vector<bool> pages_in_core(Address start, std::size_t count, int page_bits) {
  std::vector<bool> pages(count);
  std::vector<unsigned char> states(pages_at_once);
  for (std::size_t first = 0; first < count; first += pages_at_once) {
    const std::size_t some = std::min(count - first, pages_at_once);
    if (::mincore(reinterpret_cast<void*>(start.value + (first << page_bits)), some << page_bits,
                  states.data()) != 0)
      continue;
    for (std::size_t i = 0; i < some; ++i) pages[first + i] = (states[i] & 1) != 0;
  }
  return pages;
}

// The page of zeros that stands in for untouched memory is present, but not exclusive.
// Linux: Documentation/admin-guide/mm/pagemap.rst.
std::vector<bool> anonymous_pages(const Fd& pagemap, Address start, std::size_t count,
                                  int page_bits) {
  constexpr std::uint64_t present = 1ULL << 63, of_file = 1ULL << 61, exclusive = 1ULL << 56;
  std::vector<bool> pages(count);
  std::vector<std::uint64_t> entries(std::min(count, pages_at_once));
  for (std::size_t first = 0; first < count; first += pages_at_once) {
    const ssize_t bytes =
        ::pread(pagemap.get(), entries.data(), 8 * std::min(count - first, pages_at_once),
                off_t(8 * ((start.value >> page_bits) + first)));
    for (ssize_t i = 0; i < bytes / 8; ++i) {
      if ((entries[i] & (present | of_file | exclusive)) == (present | exclusive))
        pages[first + i] = true;
    }
  }
  return pages;
}

}  // namespace

ResidentPages::ResidentPages()
    : page_bits_(std::countr_zero(unsigned(::getpagesize()))), pages_(mappings_.size()) {
  constexpr std::int64_t largest_mapping = std::int64_t{1} << 40, largest_file = 1 << 30;
  // A process with capabilities may not open its own.
  const Fd pagemap = open_to_read("/proc/self/pagemap");
  for (std::size_t i = 0; i < mappings_.size(); ++i) {
    const Mapping& mapping = mappings_[i];
    const std::int64_t bytes = mapping.range.end - mapping.range.begin;
    const bool is_file = !mapping.is_anonymous() && !mapping.path.starts_with("/anon_hugepage");
    if (!mapping.is_readable || mapping.is_shared ||
        bytes > (is_file ? largest_file : largest_mapping))
      continue;
    if (pagemap) {
      pages_[i] = anonymous_pages(pagemap, mapping.range.begin, bytes >> page_bits_, page_bits_);
    } else if (!is_file) {
      pages_[i] = pages_in_core(mapping.range.begin, bytes >> page_bits_, page_bits_);
    }
  }
}

// With the index of its mapping, its index in that, and the number of its bytes in the range.
template <typename Use>
void ResidentPages::for_each_page(AddressRange range, Use use) const {
  auto mapping = std::ranges::upper_bound(mappings_, range.begin, {},
                                          [](const Mapping& one) { return one.range.end; });
  for (; mapping != mappings_.end() && mapping->range.begin < range.end; ++mapping) {
    const std::size_t index = mapping - mappings_.begin();
    const std::vector<bool>& pages = pages_[index];
    const Address start = mapping->range.begin;
    const std::int64_t from = std::max(range.begin, start) - start,
                       to = std::min(range.end, mapping->range.end) - start;
    for (std::int64_t page = from >> page_bits_; !pages.empty() && page << page_bits_ < to;
         ++page) {
      if (pages[page])
        use(index, page,
            std::min(to, (page + 1) << page_bits_) - std::max(from, page << page_bits_));
    }
  }
}

bool ResidentPages::has(Address address) const { return bytes_in({address, address + 1}) > 0; }

std::uint64_t ResidentPages::bytes_in(AddressRange range) const {
  std::uint64_t sum = 0;
  for_each_page(range, [&](std::size_t, std::size_t, std::int64_t bytes) { sum += bytes; });
  return sum;
}

std::uint64_t ResidentPages::claim(AddressRange range) {
  std::uint64_t sum = 0;
  for_each_page(range, [&](std::size_t mapping, std::size_t page, std::int64_t) {
    pages_[mapping][page] = false;
    sum += page_bytes();
  });
  return sum;
}

std::uint64_t ResidentPages::shared_bytes_in(AddressRange range) const {
  std::set<std::uint64_t> offsets;
  std::uint64_t pages = 0;
  for (const Mapping& mapping : mappings_) {
    if (!mapping.is_shared || !range.contains(mapping.range.begin) ||
        !offsets.insert(mapping.offset).second)
      continue;
    const auto resident = pages_in_core(
        mapping.range.begin, (mapping.range.end - mapping.range.begin) >> page_bits_, page_bits_);
    pages += std::count(resident.begin(), resident.end(), true);
  }
  return pages << page_bits_;
}

}  // namespace jitsight::agent
