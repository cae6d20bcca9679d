#include "native/image_scan.h"

#include <link.h>
#include <unistd.h>

#include <climits>

#include "base/text.h"

namespace jitsight::native {
namespace {

struct Found {
  Image image;
  ImageFile file;
};

// The linker lists the program itself with no name.
std::string program_path() {
  std::string path(PATH_MAX, '\0');
  path.resize(std::max<ssize_t>(::readlink("/proc/self/exe", path.data(), path.size()), 0));
  return path;
}

// Runs under the linker's lock, so the image cannot go away.
Found describe(const dl_phdr_info& info) {
  Found found{.image = {}, .file = {*info.dlpi_name ? info.dlpi_name : program_path(), ""}};
  Image& image = found.image;
  image.base = {info.dlpi_addr};
  for (const Elf64_Phdr& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const Address begin = image.base + std::int64_t(segment.p_vaddr);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
      image.code = {image.code.begin ? image.code.begin : begin,
                    begin + std::int64_t(segment.p_memsz)};
    } else if (segment.p_type == PT_GNU_EH_FRAME) {
      image.unwind_index = begin;
    } else if (segment.p_type == PT_NOTE && found.file.build_id.empty()) {
      found.file.build_id =
          find_build_id({reinterpret_cast<const char*>(begin.value), segment.p_memsz});
    }
  }
  // The size of the unwind tables, or of the first segment: either differs from image to image.
  image.mark_at =
      image.unwind_index ? image.unwind_index + 4 : Address::of(&info.dlpi_phdr->p_filesz);
  std::memcpy(&image.mark, reinterpret_cast<const void*>(image.mark_at.value), sizeof image.mark);
  const std::string_view name = base_name(found.file.path);
  image.permanent = name == "libjvm.so" || name == "libc.so.6" || name == "linux-vdso.so.1";
  return found;
}

}  // namespace

std::string find_build_id(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) & ~std::size_t{3}; };
  for (Elf64_Nhdr note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t body = sizeof note + padded(note.n_namesz);
    if (body + padded(note.n_descsz) > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      std::string hex;
      for (const unsigned char byte : notes.substr(body, note.n_descsz)) {
        hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
      }
      return hex;
    }
    notes.remove_prefix(body + padded(note.n_descsz));
  }
  return "";
}

void ImageScanner::scan() {
  struct Scan {
    std::uint64_t changes;
    std::vector<Found> found;
  } scan{changes_, {}};
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        Scan& state = *static_cast<Scan*>(data);
        if (state.found.empty() && state.changes == info->dlpi_adds + info->dlpi_subs) return 1;
        state.changes = info->dlpi_adds + info->dlpi_subs;
        state.found.push_back(describe(*info));
        return 0;
      },
      &scan);
  if (scan.found.empty()) return;
  changes_ = scan.changes;

  for (std::uint32_t i = 0; i < images_.size(); ++i) {
    const auto same = [&](const Found& found) {
      return found.image.base == images_[i].base && found.image.mark == images_[i].mark &&
             found.file.path == files_[i].path;
    };
    if (images_.is_loaded(i) && std::erase_if(scan.found, same) == 0) images_.remove(i);
  }
  for (Found& found : scan.found) {
    if (images_.size() == Images::capacity) break;
    files_.push_back(std::move(found.file));
    images_.add(found.image);
  }
}

}  // namespace jitsight::native
