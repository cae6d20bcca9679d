// The ELF images that the process has loaded, in a form that a signal handler can search.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/memory.h"

namespace jitsight::native {

struct Image {
  // Whether this image is still there. It may have been replaced since the last scan.
  bool is_mapped(const Memory& memory) const noexcept {
    return permanent || memory.read<std::uint64_t>(mark_at) == mark;
  }

  AddressRange code;
  Address base;          // What the image's own addresses count from.
  Address unwind_index;  // .eh_frame_hdr, or 0.
  Address mark_at;
  std::uint64_t mark = 0;
  bool permanent = false;
};

// One thread adds and removes, and any may read. An index is never used twice.
class Images {
 public:
  static constexpr std::uint32_t capacity = 4096;

  std::uint32_t size() const noexcept { return size_.load(std::memory_order_acquire); }
  const Image& operator[](std::uint32_t index) const noexcept { return entries_[index].image; }
  bool is_loaded(std::uint32_t index) const noexcept { return entries_[index].loaded; }

  std::optional<std::uint32_t> find(Address pc) const noexcept {
    for (std::uint32_t i = 0, count = size(); i < count; ++i) {
      if (entries_[i].image.code.contains(pc) && is_loaded(i)) return i;
    }
    return std::nullopt;
  }

  void add(const Image& image) {
    entries_[size()].image = image;
    entries_[size()].loaded = true;
    ++size_;
  }
  void remove(std::uint32_t index) { entries_[index].loaded = false; }

 private:
  struct Entry {
    Image image;
    std::atomic<bool> loaded;
  };

  std::atomic<std::uint32_t> size_ = 0;
  std::array<Entry, capacity> entries_;
};

}  // namespace jitsight::native
