// The files of a rotating recording: their names, and the cap on the disk that they use.
//
// Each name holds a stamp such as "20250301-142500.123Z-5f3a9c": the time in UTC, since local time
// runs backwards once a year, and then digits that all files of one run share.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "base/output_file.h"
#include "base/time.h"

namespace jitsight {

// The agent ends a file that has reached this size, and a second such share is kept free for what
// it writes until the next file is there.
constexpr std::uint64_t file_share_of(std::uint64_t keep) { return keep / 8; }

class Series {
 public:
  // `pattern` is that of `record -o`. Throws if no files can be made by it.
  Series(std::string_view pattern, int pid, std::optional<std::uint64_t> keep);

  // Deletes the oldest files that are in the way, and creates the next. Throws if either fails.
  OutputFile next();

  // Whether the newest file has yet to be written to.
  bool has_unused_file() const { return is_blank(newest_); }

  // Deletes that file if so, and what the end of the recording has taken past the cap.
  void close();

  // Fits the files of this run, with * for the time.
  std::string wildcard() const { return path_with("*-" + run_); }

  static bool has_stamp(std::string_view name);

  // Whether this is a file of some series that has only just been created, or whose JVM was killed
  // at that moment. A wildcard takes it in, and it is no reason to fail.
  static bool is_blank(const std::string& path);

 private:
  struct File {
    std::string stamp, path;
    std::uint64_t bytes = 0;
  };

  std::string path_with(const std::string& stamp) const;
  std::string new_stamp();
  std::deque<File> list() const;
  std::deque<File> list_own() const;
  void make_room(bool for_a_file);

  std::string folder_, name_;  // The name has marks for the pid and the stamp.
  std::string pid_, run_;
  std::optional<std::uint64_t> keep_;
  std::deque<File> files_;  // Those that may be deleted, oldest first.
  std::string newest_;
  std::chrono::milliseconds last_time_{};
  Nanos listing_due_{};
};

}  // namespace jitsight
