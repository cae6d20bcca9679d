#include "protocol/series.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "base/error.h"
#include "base/id_map.h"
#include "base/text.h"

namespace jitsight {
namespace {

using namespace std::chrono_literals;

// The two bytes that no file's name can hold.
constexpr char stamp_mark = '/', pid_mark = '\0';

constexpr std::string_view stamp_shape = "99999999-999999.999Z-ffffff";
constexpr std::size_t run_digits = 6, longest_pid = 7;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool starts_with_stamp(std::string_view text) {
  return std::ranges::equal(text.substr(0, stamp_shape.size()), stamp_shape, [](char c, char like) {
    if (like == 'f') return is_digit(c) || (c >= 'a' && c <= 'f');
    return like == '9' ? is_digit(c) : c == like;
  });
}

std::string run_of(const std::string& stamp) { return stamp.substr(stamp.size() - run_digits); }

// Not the pid, which is the same in every container.
std::string new_run() {
  std::uint64_t bits = scatter(scatter(read_clock(CLOCK_REALTIME).count()) + ::getpid());
  std::string digits;
  for (; digits.size() < run_digits; bits <<= 4) digits += "0123456789abcdef"[bits >> 60];
  return digits;
}

std::string with_marks(std::string_view pattern) {
  std::string name;
  while (!pattern.empty()) {
    const std::string_view next = pattern.substr(0, 2);
    name += next == "%p" ? pid_mark : next == "%t" ? stamp_mark : next.front();
    pattern.remove_prefix(next == "%p" || next == "%t" || next == "%%" ? 2 : 1);
  }
  if (name.find(stamp_mark) != name.npos) return name;
  const std::size_t dot = name.rfind('.');
  return name.insert(dot == name.npos || dot == 0 ? name.size() : dot, {'-', stamp_mark});
}

// Any pid fits, so that a service that has been restarted finds its earlier files.
bool fits(std::string_view marked, std::string_view name, std::string& stamp) {
  if (marked.empty() || name.empty()) return marked.empty() && name.empty();
  if (marked.front() == stamp_mark) {
    stamp = name.substr(0, stamp_shape.size());
    return starts_with_stamp(name) && fits(marked.substr(1), name.substr(stamp.size()), stamp);
  }
  if (marked.front() != pid_mark) {
    return marked.front() == name.front() && fits(marked.substr(1), name.substr(1), stamp);
  }
  for (std::size_t i = 0; i < std::min(longest_pid, name.size()) && is_digit(name[i]); ++i) {
    if (fits(marked.substr(1), name.substr(i + 1), stamp)) return true;
  }
  return false;
}

bool is_own_plain_file(const std::string& path) {
  struct stat file {};
  return ::lstat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == ::geteuid();
}

// In whole blocks. Not st_blocks, which counts what a file system sets aside for a growing file.
std::uint64_t disk_bytes(const std::string& path) {
  constexpr std::uint64_t block = 4096;
  struct stat file {};
  return ::lstat(path.c_str(), &file) == 0 ? (file.st_size + block - 1) / block * block : 0;
}

}  // namespace

Series::Series(std::string_view pattern, int pid, std::optional<std::uint64_t> keep)
    : pid_(std::to_string(pid)), run_(new_run()), keep_(keep) {
  const std::size_t folder_length = pattern.rfind('/') + 1;
  folder_ = expand_file_pattern(pattern.substr(0, folder_length), pid);
  if (!folder_.starts_with('/')) folder_.insert(0, read_link("/proc/self/cwd") + "/");
  name_ = with_marks(pattern.substr(folder_length));

  const std::string plain = expand_file_pattern(pattern, pid);
  if (struct stat file{}; ::lstat(plain.c_str(), &file) == 0 && !S_ISREG(file.st_mode)) {
    throw Error("cannot rotate " + in_quotes(plain) +
                ", which is not a plain file. Give a name in a folder, such as profiles/app.data.");
  }
  check_writable(path_with(std::string(stamp_shape)), {OutputKind::recording, true});
}

bool Series::has_stamp(std::string_view name) {
  while (!name.empty() && !starts_with_stamp(name)) name.remove_prefix(1);
  return !name.empty();
}

bool Series::is_blank(const std::string& path) {
  struct stat file {};
  return has_stamp(base_name(path)) && ::lstat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
         file.st_size == 0;
}

std::string Series::path_with(const std::string& stamp) const {
  std::string path = folder_;
  for (const char c : name_)
    path += c == stamp_mark ? stamp : c == pid_mark ? pid_ : std::string{c};
  return path;
}

std::string Series::new_stamp() {
  using std::chrono::milliseconds;
  last_time_ = std::max(last_time_ + 1ms, duration_cast<milliseconds>(read_clock(CLOCK_REALTIME)));
  const std::time_t seconds = last_time_ / 1s;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S.", ::gmtime_r(&seconds, &parts));
  return text.data() + std::to_string(1000 + last_time_.count() % 1000).substr(1) + "Z-" + run_;
}

std::deque<Series::File> Series::list() const {
  std::deque<File> files;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder_.c_str()), ::closedir);
  std::string stamp;
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    if (fits(name_, entry->d_name, stamp)) files.push_back({stamp, folder_ + entry->d_name});
  }
  std::ranges::sort(files, {}, &File::stamp);
  return files;
}

// The files of this run, and of runs that have ended. A run locks its next file before it lets go
// of the last, so one that is alive has a lock in the first listing, or a new file in the second.
std::deque<Series::File> Series::list_own() const {
  struct Run {
    std::string newest;
    bool is_alive = false;
  };
  std::map<std::string, Run> runs;
  for (const File& file : list()) {
    Run& run = runs[run_of(file.stamp)];
    run.newest = file.stamp;
    if (run_of(file.stamp) != run_ && is_own_plain_file(file.path))
      run.is_alive |= is_being_recorded(file.path);
  }
  std::deque<File> files = list();
  for (const File& file : files) {
    Run& run = runs[run_of(file.stamp)];
    run.is_alive |= file.stamp > run.newest;
  }
  std::erase_if(files, [&](const File& file) {
    if (run_of(file.stamp) == run_) return false;
    return runs[run_of(file.stamp)].is_alive || !is_own_plain_file(file.path) ||
           (read_file(file.path, recording_magic.size()) != recording_magic &&
            !is_blank(file.path));
  });
  for (File& file : files) file.bytes = disk_bytes(file.path);
  return files;
}

void Series::make_room(bool for_a_file) {
  // A folder may hold a hundred thousand files, and this may be running in the JVM.
  if (const Nanos start = now(); start >= listing_due_) {
    const Nanos cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    files_ = list_own();
    listing_due_ = start + 1000 * (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
  }
  std::uint64_t total = 0, largest_recent = 0;
  // The last two have grown since they were last looked at.
  for (std::size_t i = 1; i <= std::min<std::size_t>(2, files_.size()); ++i) {
    File& file = files_[files_.size() - i];
    file.bytes = disk_bytes(file.path);
    if (run_of(file.stamp) == run_) largest_recent = std::max(largest_recent, file.bytes);
  }
  for (const File& file : files_) total += file.bytes;
  if (for_a_file) total += file_share_of(*keep_) + std::max(file_share_of(*keep_), largest_recent);
  for (; total > *keep_ && !files_.empty() && files_.front().path != newest_; files_.pop_front()) {
    const File& oldest = files_.front();
    if (::unlink(oldest.path.c_str()) != 0 && errno != ENOENT) {
      throw Error("cannot delete " + in_quotes(oldest.path) + " to stay within keep: " +
                  describe_errno() + ". Check the rights to its folder.");
    }
    total -= oldest.bytes;
  }
}

OutputFile Series::next() {
  if (keep_) make_room(true);
  const std::string stamp = new_stamp();
  OutputFile file;
  file.path = path_with(stamp);
  file.fd = Fd(::open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.fd) {
    throw Error("cannot create the next file, " + in_quotes(file.path) + ": " +
                (errno == ENOENT ? "its folder has gone" : describe_errno()) +
                ". Put that right, and record again.");
  }
  file.created = true;
  ::flock(file.fd.get(), LOCK_EX | LOCK_NB);
  newest_ = file.path;
  if (keep_) files_.push_back({stamp, file.path});
  return file;
}

void Series::close() {
  if (has_unused_file()) ::unlink(newest_.c_str());
  try {
    if (keep_) make_room(false);
  } catch (const Error&) {
    // The recording itself has ended well.
  }
}

}  // namespace jitsight
