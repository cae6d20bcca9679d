#include "native/elf_symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <optional>

#include "base/file.h"
#include "base/text.h"

namespace jitsight::native {
namespace {

using Function = SymbolCache::Function;

// libjvm has under 100,000.
constexpr std::size_t most_symbols = 1'000'000;

constexpr std::uint32_t block_bytes = 4096;

// Groups the functions by the block that they start in, which takes a twentieth of a sort's time.
// Those that are longer than a block go last.
SymbolCache make_cache(std::pair<std::uint64_t, std::uint64_t> table,
                       std::span<const Function> functions) {
  std::uint32_t blocks = 0;
  for (const Function& function : functions)
    blocks = std::max(blocks, function.offset / block_bytes + 1);
  const auto group_of = [&](const Function& function) {
    return function.size > block_bytes ? blocks : function.offset / block_bytes;
  };
  SymbolCache cache{table, std::vector<Function>(functions.size()),
                    std::vector<std::uint32_t>(blocks + 1)};
  for (const Function& function : functions) ++cache.starts[group_of(function)];
  std::partial_sum(cache.starts.begin(), cache.starts.end(), cache.starts.begin());
  for (auto function = functions.rbegin(); function != functions.rend(); ++function)
    cache.functions[--cache.starts[group_of(*function)]] = *function;
  return cache;
}

// Its size is 0 if there is none.
Function covering(const SymbolCache& cache, std::uint64_t offset) {
  Function best{};
  const auto search = [&](std::size_t begin, std::size_t end) {
    for (const Function& function : std::span(cache.functions).subspan(begin, end - begin)) {
      // Of several names for one function, the weak one is what callers use: `read`, not `__read`.
      if (offset - function.offset < function.size &&
          (best.size == 0 || function.binding > best.binding))
        best = function;
    }
  };
  const auto start_of = [&](std::uint64_t block) {
    return cache.starts[std::min(block, cache.starts.size() - 1)];
  };
  const std::uint64_t block = offset / block_bytes;
  search(start_of(std::max<std::uint64_t>(block, 1) - 1), start_of(block + 1));
  if (best.size == 0) search(cache.starts.back(), cache.functions.size());
  return best;
}

class ElfFile {
 public:
  explicit ElfFile(const std::string& path) : file_(open_to_read(path)) {
    const auto header = read<Elf64_Ehdr>(0, 1);
    if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return;
    sections_ = read<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum);
  }

  std::string build_id() const {
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_NOTE || section.sh_size > 4096) continue;
      const auto notes = read<char>(section.sh_offset, section.sh_size);
      std::string id = find_build_id({notes.data(), notes.size()});
      if (!id.empty()) return id;
    }
    return "";
  }

  const Elf64_Shdr* table(std::uint32_t type) const {
    const auto found = std::ranges::find(sections_, type, &Elf64_Shdr::sh_type);
    return found != sections_.end() && found->sh_link < sections_.size() ? &*found : nullptr;
  }

  std::vector<Function> symbols_in(const Elf64_Shdr& table, int wanted = STT_FUNC) const {
    constexpr std::size_t batch = 2048;
    std::vector<Function> functions;
    const std::size_t count = std::min(table.sh_size / sizeof(Elf64_Sym), most_symbols);
    functions.reserve(count);
    for (std::size_t done = 0; done < count; done += batch) {
      for (const Elf64_Sym& symbol : read<Elf64_Sym>(table.sh_offset + done * sizeof(Elf64_Sym),
                                                     std::min(batch, count - done))) {
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if ((type != wanted && type != STT_NOTYPE) || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_size == 0 || (symbol.st_value | symbol.st_size << 4) > UINT32_MAX) {
          continue;
        }
        functions.push_back({std::uint32_t(symbol.st_value), symbol.st_name,
                             std::uint32_t(symbol.st_size),
                             std::uint32_t(ELF64_ST_BIND(symbol.st_info))});
      }
    }
    return functions;
  }

  std::string name_of(const Elf64_Shdr& table, const Function& function) const {
    std::array<char, 4096> text{};
    const auto at = off_t(sections_[table.sh_link].sh_offset + function.name);
    if (::pread(file_.get(), text.data(), text.size() - 1, at) <= 0) return "";
    // Without a version, as in read@GLIBC_2.2.5.
    return {text.data(), std::strcspn(text.data(), "@")};
  }

  // 0 for each that is missing. The tables are mapped for a moment, since they are megabytes.
  std::vector<std::uint64_t> offsets_of(std::span<const std::string_view> names) const {
    std::vector<std::uint64_t> offsets(names.size());
    const Elf64_Shdr* symbols = table(SHT_SYMTAB);
    if (!symbols) return offsets;
    const Elf64_Shdr& texts = sections_[symbols->sh_link];
    const std::size_t size =
        std::max(symbols->sh_offset + symbols->sh_size, texts.sh_offset + texts.sh_size);
    void* mapped = off_t(size) <= ::lseek(file_.get(), 0, SEEK_END)
                       ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file_.get(), 0)
                       : MAP_FAILED;
    if (mapped == MAP_FAILED) return offsets;
    const char* file = static_cast<const char*>(mapped);
    const std::string_view text(file + texts.sh_offset, texts.sh_size);
    for (const Elf64_Sym& symbol :
         std::span(reinterpret_cast<const Elf64_Sym*>(file + symbols->sh_offset),
                   symbols->sh_size / sizeof(Elf64_Sym))) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        const std::size_t end = symbol.st_name + names[i].size();
        if (end < text.size() && text[end] == '\0' &&
            text.substr(symbol.st_name).starts_with(names[i])) {
          offsets[i] = symbol.st_value;
        }
      }
    }
    ::munmap(mapped, size);
    return offsets;
  }

  // The first page of a loaded library has its headers, and the note with its build id.
  bool is_loaded_at(Address base) const {
    const auto start = read<char>(0, 1024);
    return !start.empty() &&
           std::memcmp(start.data(), reinterpret_cast<const void*>(base.value), start.size()) == 0;
  }

 private:
  // All of them, or none.
  template <typename T>
  std::vector<T> read(std::uint64_t offset, std::size_t count) const {
    std::vector<T> items(count);
    const auto bytes = ssize_t(count * sizeof(T));
    if (::pread(file_.get(), items.data(), bytes, off_t(offset)) != bytes) items.clear();
    return items;
  }

  Fd file_;
  std::vector<Elf64_Shdr> sections_;
};

std::string debug_file_of(const std::string& build_id) {
  if (build_id.size() <= 2) return "";
  return "/usr/lib/debug/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2) + ".debug";
}

struct LoadedLibrary {
  Address base;
  ElfFile symbols;  // Its own file, or the one with its debug info.
};

std::optional<LoadedLibrary> open_loaded(Address inside) {
  Dl_info library{};
  if (!::dladdr(reinterpret_cast<void*>(inside.value), &library)) return std::nullopt;
  const Address base = Address::of(library.dli_fbase);
  ElfFile elf(library.dli_fname);
  if (!elf.is_loaded_at(base)) return std::nullopt;
  if (elf.table(SHT_SYMTAB)) return LoadedLibrary{base, std::move(elf)};
  return LoadedLibrary{base, ElfFile(debug_file_of(elf.build_id()))};
}

// Where the file that the image was loaded from can be opened, as far as that is known. If it has
// been deleted or replaced, the kernel still has it, and opens it for root.
std::string file_of(const ImageFile& image) {
  if (!contains(image.path, "/") ||
      (!image.build_id.empty() && ElfFile(image.path).build_id() == image.build_id))
    return image.path;
  const std::string maps = read_file("/proc/self/maps").value_or("");
  for (const std::string_view line : split(maps, '\n')) {
    const std::string_view range = line.substr(0, line.find(' '));
    if (parse_integer<std::uint64_t>(range.substr(0, range.find('-')), 16) != image.base.value)
      continue;
    if (line.ends_with(" (deleted)")) return "/proc/self/map_files/" + std::string(range);
  }
  return image.path;
}

// For an image with no file: the vdso, or a library that was unpacked, loaded and deleted.
std::vector<Symbol> exported_symbols(const ImageFile& image,
                                     std::span<const std::uint64_t> offsets) {
  std::vector<Symbol> found;
  for (const std::uint64_t offset : offsets) {
    if (!found.empty() && offset - found.back().offset < found.back().size) continue;
    Dl_info info{};
    void* entry = nullptr;
    if (::dladdr1(reinterpret_cast<void*>(image.base.value + offset), &info, &entry,
                  RTLD_DL_SYMENT) &&
        entry && info.dli_sname) {
      const auto* symbol = static_cast<const Elf64_Sym*>(entry);
      if (offset - symbol->st_value < symbol->st_size) {
        found.push_back({symbol->st_value, symbol->st_size, info.dli_sname});
      }
    }
  }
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

std::vector<Address> find_by_name(Address inside, std::span<const std::string_view> names) {
  std::vector<Address> found(names.size());
  const auto library = open_loaded(inside);
  if (!library) return found;
  const auto offsets = library->symbols.offsets_of(names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (offsets[i] != 0) found[i] = {library->base.value + offsets[i]};
  }
  return found;
}

std::string variable_at(Address address) {
  const auto library = open_loaded(address);
  const Elf64_Shdr* table = library ? library->symbols.table(SHT_SYMTAB) : nullptr;
  if (!table) return "";
  for (const Function& variable : library->symbols.symbols_in(*table, STT_OBJECT)) {
    if (std::uint64_t(address - library->base) - variable.offset < variable.size)
      return library->symbols.name_of(*table, variable);
  }
  return "";
}

std::vector<Symbol> find_symbols(const ImageFile& file, std::span<const std::uint64_t> offsets,
                                 SymbolCache& cache) {
  const std::string own_file = file_of(file), debug_file = debug_file_of(file.build_id);
  const std::array<std::pair<std::string, std::uint32_t>, 3> sources{
      {{own_file, SHT_SYMTAB}, {debug_file, SHT_SYMTAB}, {own_file, SHT_DYNSYM}}};
  for (const auto& [path, type] : sources) {
    // An upgrade may have replaced the file under the running process.
    const ElfFile elf(path);
    const Elf64_Shdr* table = elf.table(type);
    if (!table || elf.build_id() != file.build_id) continue;
    const std::pair place{table->sh_offset, table->sh_size};
    if (cache.table != place) cache = make_cache(place, elf.symbols_in(*table));
    std::vector<Symbol> found;
    for (const std::uint64_t offset : offsets) {
      const Function function = covering(cache, offset);
      if (function.size != 0 && (found.empty() || found.back().offset != function.offset))
        found.push_back({function.offset, function.size, elf.name_of(*table, function)});
    }
    return found;
  }

  // Holding the library open keeps its names mapped while they are copied.
  void* library = ::dlopen(file.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return {};
  link_map* loaded = nullptr;
  const bool same =
      ::dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 && loaded->l_addr == file.base.value;
  std::vector<Symbol> found = same ? exported_symbols(file, offsets) : std::vector<Symbol>{};
  ::dlclose(library);
  return found;
}

}  // namespace jitsight::native
