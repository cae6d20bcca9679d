#pragma once

#include <zlib.h>

#include <string_view>

#include "export/output.h"

namespace jitsight::exports {

class Gzip {
 public:
  explicit Gzip(Output& out);
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { ::deflateEnd(&stream_); }

  void write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }
  void finish() { compress("", Z_FINISH); }

 private:
  void compress(std::string_view bytes, int flush);

  Output& out_;
  z_stream stream_{};
};

}  // namespace jitsight::exports
