// The anonymous pages that are resident, which the parts of the account claim one after another.
// So no page counts twice, also where the kernel has merged neighbouring mappings.
#pragma once

#include "agent/core/mappings.h"

namespace jitsight::agent {

class ResidentPages {
 public:
  ResidentPages();

  const std::vector<Mapping>& mappings() const { return mappings_; }
  std::int64_t page_bytes() const { return std::int64_t{1} << page_bits_; }

  // These see only the pages that have not been claimed.
  bool has(Address address) const;
  std::uint64_t bytes_in(AddressRange range) const;
  std::uint64_t claim(AddressRange range);

  // Those of shared memory, with each page of the file once.
  std::uint64_t shared_bytes_in(AddressRange range) const;

 private:
  template <typename Use>
  void for_each_page(AddressRange range, Use use) const;

  const int page_bits_;
  const std::vector<Mapping> mappings_ = read_mappings();
  std::vector<std::vector<bool>> pages_;  // By mapping. Empty for one that can have none.
};

}  // namespace jitsight::agent
