// The ELF images that samples have landed in. They are found on first sight, in the signal handler,
// so a library is known from its first instruction and costs nothing until then.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/memory.h"

namespace jitsight::native {

struct Image {
  AddressRange code;
  Address base;          // What the image's own addresses count from.
  Address unwind_index;  // .eh_frame_hdr, or 0.

  // Words that differ from image to image, which show whether this one is still there: its build
  // id, or else a part of its headers and the end of its path.
  struct Mark {
    Address at;  // 0 if it is not used.
    std::uint64_t word = 0;
  };
  std::array<Mark, 2> marks;
};

// Where the dynamic linker lists what it has loaded, for debuggers.
struct LinkerList {
  static LinkerList of_this_process() noexcept;

  Address r_debug;
  Address program_headers;  // Of the program itself, which need not be mapped at its base.
  std::uint16_t program_header_count;
  AddressRange entry;  // _start, which has no caller and often no unwind rule to say so.
};

struct FoundImage {
  Image image;
  Address path;  // Empty for the program itself.
  std::array<AddressRange, 3> notes;
};

std::optional<FoundImage> find_image(const Memory& memory, const LinkerList& list,
                                     Address pc) noexcept;

// Shared by all handlers. An index is never used twice. All zeros is an empty table.
class Images {
 public:
  const Image& operator[](std::uint32_t index) const noexcept { return entries_[index].image; }

  bool is_mapped(const Memory& memory, std::uint32_t index) noexcept;
  std::optional<std::uint32_t> find(const Memory& memory, Address pc) noexcept;

  std::optional<std::uint32_t> reserve() noexcept;
  void publish(std::uint32_t index, const Image& image) noexcept;

 private:
  struct Entry {
    Image image;
    std::atomic<bool> mapped;
  };

  std::atomic<std::uint32_t> size_;
  std::array<Entry, 4096> entries_;
};

}  // namespace jitsight::native
