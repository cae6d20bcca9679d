#include "base/own_output.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <cerrno>

#include "base/file.h"
#include "base/text.h"

namespace jitsight {
namespace {

constexpr const char* mark_name = "user.jitsight.report";

std::string mark_for(int file) {
  struct stat state {};
  ::fstat(file, &state);
  return std::to_string(state.st_size) + " " + std::to_string(state.st_mtim.tv_sec) + " " +
         std::to_string(state.st_mtim.tv_nsec);
}

// A copy, or a file from a checkout, has no mark. The page, the JSON and the text tell by their
// start.
bool starts_like_report(std::string_view start) {
  const std::string_view first_line = start.substr(0, start.find('\n'));
  return (start.starts_with("<!doctype html>") && contains(start, "<title>jitsight")) ||
         start.starts_with(R"({"schema":1,"jvm":)") ||
         start.starts_with(R"({"schema":1,"before":)") ||
         (contains(first_line, ", pid ") && contains(first_line, " VM ") &&
          first_line.ends_with(" s"));
}

}  // namespace

Origin origin_of(const std::string& path, OutputKind kind) {
  const Fd file = open_to_read(path);
  const auto start = file ? read_to_end(file.get(), 1024) : std::nullopt;
  if (!start) return Origin::foreign;
  if (start->empty()) return Origin::own;
  const OutputKind found = start->starts_with(recording_magic) ? OutputKind::recording
                           : start->starts_with("PERFILE2")    ? OutputKind::perf_data
                                                               : OutputKind::report;
  if (found != kind) return Origin::foreign;
  if (kind != OutputKind::report) return Origin::own;

  std::array<char, 64> mark{};
  const ssize_t length = ::fgetxattr(file.get(), mark_name, mark.data(), mark.size());
  if (length >= 0)
    return std::string_view(mark.data(), length) == mark_for(file.get()) ? Origin::own
                                                                         : Origin::foreign;
  const bool takes_marks = errno != ENOTSUP;
  if (starts_like_report(*start)) return Origin::own;
  return takes_marks ? Origin::foreign : Origin::unknown;
}

void mark_as_own_report(int file) {
  const std::string mark = mark_for(file);
  ::fsetxattr(file, mark_name, mark.data(), mark.size(), 0);
}

}  // namespace jitsight
