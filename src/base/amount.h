#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jitsight {

// Reads "512k", "1 MiB" or "4096". A `kilo` of 1024 is for bytes. Too much gives nearly 2^64.
std::optional<std::uint64_t> parse_amount(std::string_view text, std::uint64_t kilo);

// The shortest exact spelling that parse_amount reads back. `bytes` is not 0.
std::string format_size(std::uint64_t bytes);

}  // namespace jitsight
