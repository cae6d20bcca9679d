#include "program/source_root.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "program/libzip.h"

namespace jitsight::program {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view remedy = ". Name a folder of sources, a jar of them, or src.zip.";

bool is_source_name(std::string_view name) {
  constexpr std::string_view endings[] = {".java",   ".kt",  ".kts", ".scala",
                                          ".groovy", ".clj", ".cljc"};
  return std::ranges::any_of(endings, [&](std::string_view end) { return name.ends_with(end); });
}

std::string describe_zip_error(int code) {
  const Libzip& libzip = Libzip::get();
  zip_error_t error;
  libzip.error_init_with_code(&error, code);
  std::string text = libzip.error_strerror(&error);
  libzip.error_fini(&error);
  return text;
}

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw Error("--source: cannot read " + in_quotes(path) + ": " + cause + std::string(remedy));
}

std::string read_entry(zip* archive, const std::string& name) {
  const Libzip& libzip = Libzip::get();
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
      libzip.fopen(archive, name.c_str(), 0), libzip.fclose);
  if (!entry) throw Error(libzip.strerror(archive));
  std::string bytes;
  char block[16 << 10];
  // The size in the directory may be false.
  while (bytes.size() <= max_source_bytes) {
    const zip_int64_t count = libzip.fread(entry.get(), block, sizeof block);
    if (count < 0) throw Error(libzip.file_strerror(entry.get()));
    if (count == 0) break;
    bytes.append(block, count);
  }
  return bytes;
}

std::string read_plain_file(const std::string& path) {
  const Fd file = open_to_read(path);
  auto bytes = file ? read_to_end(file.get(), max_source_bytes + 1) : std::nullopt;
  if (!bytes) throw Error(describe_errno());
  return *std::move(bytes);
}

}  // namespace

SourceRoot::SourceRoot(const std::string& path) : path_(path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) refuse(path, error.message());
  if (fs::is_directory(status)) {
    index_folder();
  } else if (!fs::is_regular_file(status)) {
    refuse(path, "it is not a file or a folder");
  } else if (is_source_name(path)) {
    add(fs::absolute(path));
  } else {
    index_archive();
  }
}

void SourceRoot::add(const std::string& file) {
  if (++seen_ > max_root_files) {
    throw Error("--source: " + in_quotes(path_) + " is over the limit of " +
                std::to_string(max_root_files) + " files. Name the folder that holds the sources.");
  }
  if (is_source_name(file)) files_.emplace(base_name(file), file);
}

// Paths are absolute, so that a folder inside a package still shows the package.
void SourceRoot::index_folder() {
  std::error_code error;
  const fs::path folder = fs::canonical(path_, error);
  if (error || ::access(path_.c_str(), R_OK | X_OK) != 0) refuse(path_, describe_errno());
  fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && at != fs::recursive_directory_iterator(); at.increment(error)) {
    // Version control and editors keep old copies in hidden folders.
    if (at->path().filename().native().starts_with('.')) at.disable_recursion_pending();
    add(at->path());
  }
  if (error) refuse(path_, error.message());
}

void SourceRoot::index_archive() {
  const Libzip& libzip = Libzip::get();
  int code = 0;
  zip* archive = libzip.open(path_.c_str(), ZIP_RDONLY, &code);
  if (!archive) refuse(path_, describe_zip_error(code));
  archive_.reset(archive, libzip.discard);
  for (zip_int64_t i = 0; i < libzip.get_num_entries(archive, 0); ++i) {
    if (const char* name = libzip.get_name(archive, i, 0)) add(name);
  }
}

std::vector<std::string> SourceRoot::files_named(const std::string& name) const {
  std::vector<std::string> files;
  for (auto [at, end] = files_.equal_range(name); at != end; ++at) files.push_back(at->second);
  std::ranges::sort(files);
  return files;
}

std::string SourceRoot::read(const std::string& file) const {
  std::string bytes = archive_ ? read_entry(archive_.get(), file) : read_plain_file(file);
  if (bytes.size() > max_source_bytes) throw Error("it is over the limit of 16 MiB");
  return bytes;
}

}  // namespace jitsight::program
