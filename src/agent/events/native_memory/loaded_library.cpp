#include "agent/events/native_memory/loaded_library.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace jitsight::agent {
namespace {

Address page_of(Address address) { return {address.value & -std::uint64_t(::getpagesize())}; }

}  // namespace

LoadedLibrary::LoadedLibrary(const dl_phdr_info& info) : info_(info) {
  const Elf64_Dyn* dynamic = nullptr;
  for (const Elf64_Phdr& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const Address start{info.dlpi_addr + segment.p_vaddr};
    if (segment.p_type == PT_DYNAMIC) dynamic = reinterpret_cast<const Elf64_Dyn*>(start.value);
    // Both ends are rounded down. glibc: _dl_protect_relro.
    if (segment.p_type == PT_GNU_RELRO)
      read_only_after_loading_ = {page_of(start), page_of({start.value + segment.p_memsz})};
  }
  const auto number = [&](Elf64_Sxword tag) -> std::uint64_t {
    for (const Elf64_Dyn* entry = dynamic; entry && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  };
  // The linker adds the base to these, unless the section is read-only.
  const auto pointer = [&](Elf64_Sxword tag) {
    const std::uint64_t value = number(tag);
    return reinterpret_cast<const void*>(value == 0 || contains({value}) ? value
                                                                         : value + info.dlpi_addr);
  };
  const auto table = [&](Elf64_Sxword tag, Elf64_Sxword size) {
    return std::span(static_cast<const Elf64_Rela*>(pointer(tag)),
                     number(size) / sizeof(Elf64_Rela));
  };
  symbols_ = static_cast<const Elf64_Sym*>(pointer(DT_SYMTAB));
  names_ = static_cast<const char*>(pointer(DT_STRTAB));
  if (!symbols_ || !names_) return;
  gnu_hash_ = static_cast<const std::uint32_t*>(pointer(DT_GNU_HASH));
  hash_ = static_cast<const std::uint32_t*>(pointer(DT_HASH));
  relocations_ = table(DT_RELA, DT_RELASZ);
  // Those that name no symbol come first, and are most of them.
  relocations_ = relocations_.subspan(std::min(number(DT_RELACOUNT), relocations_.size()));
  call_relocations_ = table(DT_JMPREL, DT_PLTRELSZ);
}

const Elf64_Phdr* LoadedLibrary::segment_of(Address address) const {
  for (const Elf64_Phdr& segment : std::span(info_.dlpi_phdr, info_.dlpi_phnum)) {
    if (segment.p_type == PT_LOAD &&
        address.value - info_.dlpi_addr - segment.p_vaddr < segment.p_memsz)
      return &segment;
  }
  return nullptr;
}

bool LoadedLibrary::defines(std::string_view symbol) const {
  const auto is_it = [&](const Elf64_Sym& one) {
    return one.st_shndx != SHN_UNDEF && names_ + one.st_name == symbol;
  };
  if (!gnu_hash_) return hash_ && std::any_of(symbols_, symbols_ + hash_[1], is_it);
  // The numbers of buckets, of unhashed symbols and of the filter's words, and then those tables.
  const std::uint32_t *buckets = gnu_hash_ + 4 + 2 * std::size_t{gnu_hash_[2]},
                      *chains = buckets + gnu_hash_[0];
  std::uint32_t hash = 5381;
  for (const char c : symbol) hash = 33 * hash + std::uint8_t(c);
  for (std::uint32_t i = gnu_hash_[0] == 0 ? 0 : buckets[hash % gnu_hash_[0]]; i != 0; ++i) {
    if (is_it(symbols_[i])) return true;
    if (chains[i - gnu_hash_[1]] & 1) break;
  }
  return false;
}

bool LoadedLibrary::replace(const Slot& slot, Address old, Address value) const {
  const Address where = Address::of(slot.word);
  const Elf64_Phdr* segment = segment_of(where);
  if (!segment || !(segment->p_flags & PF_W)) return false;
  const auto protect = [&](int access) {
    return !read_only_after_loading_.contains(where) ||
           ::mprotect(reinterpret_cast<void*>(page_of(where).value), 1, access) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE)) return false;
  std::atomic_ref(*slot.word).compare_exchange_strong(old.value, value.value);
  return protect(PROT_READ);
}

}  // namespace jitsight::agent
