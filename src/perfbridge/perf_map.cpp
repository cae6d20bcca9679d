#include "perfbridge/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::perfbridge {
namespace {

constexpr std::size_t batch_bytes = 256 << 10;

void append_hex(std::string& text, std::uint64_t number) {
  std::array<char, 16> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr);
}

}  // namespace

std::string map_path(int pid) { return "/tmp/perf-" + std::to_string(pid) + ".map"; }

Fd create_map_file(const std::string& path, const std::string& shown_as) {
  struct stat earlier {};
  const bool replaces = ::lstat(path.c_str(), &earlier) == 0 && S_ISREG(earlier.st_mode);
  if (::unlink(path.c_str()) != 0 && (errno == EPERM || errno == EISDIR)) {
    throw Error("cannot replace " + in_quotes(shown_as) + ": " + describe_errno() +
                ". Have its owner, or root, remove it.");
  }
  // O_EXCL refuses a link that has been planted since.
  Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                 replaces ? earlier.st_mode & 0644 : 0644));
  if (!file) {
    throw Error("cannot create " + in_quotes(shown_as) + ": " + describe_errno() +
                ". perf looks nowhere else, so make that folder writable, with room in it.");
  }
  return file;
}

void PerfMap::add(const Code& code) {
  const std::size_t dead_before = dead_.size();
  evict(code.range);
  if (!code.methods.empty() && dead_.size() > dead_before) ++reuses_;
  const std::size_t before = unwritten_.size();
  const auto next = lines_.lower_bound(code.range.end);
  for (const NamedRange& entry : map_entries(code, naming_))
    add_line(entry.range, entry.name, next);
  if (naming_.debug_dump_unfold_entries && !code.stretches.empty()) {
    write_all(STDOUT_FILENO, std::string_view(unwritten_).substr(before));
  }
  if (unwritten_.size() > batch_bytes) flush();
}

std::string PerfMap::caveat() const {
  if (reuses_ == 0) return "";
  return "compiled methods have taken the addresses of older code " + std::to_string(reuses_) +
         " times. A map has no times, so perf gives the newer name to earlier samples there too. "
         "'jitsight perf record' uses a jitdump, which tells them apart.";
}

void PerfMap::add_line(AddressRange range, std::string_view name, Lines::iterator next) {
  const std::size_t start = unwritten_.size();
  append_hex(unwritten_, range.begin.value);
  unwritten_ += ' ';
  append_hex(unwritten_, range.end - range.begin);
  ((unwritten_ += ' ') += name) += '\n';
  const auto length = std::uint32_t(unwritten_.size() - start);
  lines_.insert_or_assign(next, range.begin, Line{range.end, file_.size() + start, length});
  live_bytes_ += length;
}

std::string PerfMap::name_of(const Line& line) const {
  const std::string text = line.offset < file_.size()
                               ? file_.read(line.offset, line.length - 1)
                               : unwritten_.substr(line.offset - file_.size(), line.length - 1);
  return text.substr(text.find(' ', text.find(' ') + 1) + 1);
}

// What is left of older code keeps its name, for the samples that were taken while it ran.
void PerfMap::evict(AddressRange range) {
  auto old = lines_.upper_bound(range.begin);
  if (old != lines_.begin() && std::prev(old)->second.end > range.begin) --old;
  while (old != lines_.end() && old->first < range.end) {
    const auto [begin, line] = *old;
    old = lines_.erase(old);
    dead_[line.offset] = line.length;
    live_bytes_ -= line.length;
    if (begin >= range.begin && line.end <= range.end) continue;
    const std::string name = name_of(line);
    if (begin < range.begin) add_line({begin, range.begin}, name, old);
    if (line.end > range.end) add_line({range.end, line.end}, name, old);
  }
}

void PerfMap::erase_dead_lines() {
  // Zeros need a line after them, so those at the end of the file become a gap in the next batch.
  std::uint64_t live_end = file_.size();
  for (auto dead = dead_.rbegin(); dead != dead_.rend(); ++dead) {
    const auto [offset, length] = *dead;
    if (offset >= file_.size()) {
      unwritten_.replace(offset - file_.size(), length, length, '0');
    } else if (offset + length != live_end) {
      file_.overwrite(offset, std::string(length, '0'));
    } else {
      live_end = offset;
      while (live_end > 0 && file_.read(live_end - 1, 1) == "0") --live_end;
    }
  }
  dead_.clear();
  if (live_end == file_.size()) return;
  unwritten_.insert(0, file_.size() - live_end, '0');
  file_.cut(live_end);
}

void PerfMap::flush() {
  if (unwritten_.empty()) return;
  if (!is_intact()) {
    throw Error(in_quotes(path()) +
                " was removed or rewritten by another program, and is no longer kept current. "
                "'jitsight perf map' starts it again.");
  }
  erase_dead_lines();
  file_.append(unwritten_);
  unwritten_.clear();
  if (file_.size() > 2 * live_bytes_ + 4 * batch_bytes) squeeze();
}

void PerfMap::close() {
  flush();
  if (file_.size() > live_bytes_ && is_intact()) squeeze();
}

// Moves the lines up over the zeros. After each step the gap is zeros again, so that a reader or a
// kill in between finds a valid file.
void PerfMap::squeeze() {
  std::vector<Line*> in_file_order;
  for (auto& [begin, line] : lines_) in_file_order.push_back(&line);
  std::ranges::sort(in_file_order, {}, &Line::offset);

  std::uint64_t written = 0;
  for (auto next = in_file_order.begin(); next != in_file_order.end();) {
    const std::uint64_t from = (*next)->offset;
    const std::string old = file_.read(
        from, std::min<std::uint64_t>(batch_bytes + (*next)->length, file_.size() - from));
    std::string moved;
    std::uint64_t used = 0;
    for (; next != in_file_order.end() && (*next)->offset + (*next)->length <= from + old.size();
         ++next) {
      Line& line = **next;
      used = line.offset - from + line.length;
      moved.append(old, line.offset - from, line.length);
      line.offset = written + moved.size() - line.length;
    }
    file_.overwrite(written, moved);
    written += moved.size();
    const std::uint64_t gap = std::max(written, from);
    if (next != in_file_order.end()) file_.overwrite(gap, std::string(from + used - gap, '0'));
  }
  file_.cut(written);
}

}  // namespace jitsight::perfbridge
