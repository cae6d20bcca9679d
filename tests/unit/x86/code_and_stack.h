#pragma once

#include <cstring>
#include <vector>

#include "base/memory.h"

namespace jitsight::tests {

// All other addresses are unreadable.
class CodeAndStack final : public Memory {
 public:
  static constexpr Address code{0x4000}, sp{0x7000};

  CodeAndStack(const std::vector<std::uint8_t>& bytes, std::vector<std::uint64_t> stack)
      : code_((bytes.size() + 7) / 8), stack_(std::move(stack)) {
    std::memcpy(code_.data(), bytes.data(), bytes.size());
  }

  AddressRange code_range() const { return {code, code.plus_words(std::int64_t(code_.size()))}; }

  Word aligned_word(Address address) const noexcept override {
    if (const auto i = std::uint64_t(address - code) / 8; i < code_.size()) return {code_[i], 1};
    if (const auto i = std::uint64_t(address - sp) / 8; i < stack_.size()) return {stack_[i], 1};
    return {0, 0};
  }

 private:
  std::vector<std::uint64_t> code_, stack_;
};

}  // namespace jitsight::tests
