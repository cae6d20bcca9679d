#include "export/pprof/gzip.h"

#include <array>
#include <new>

namespace jitsight::exports {

Gzip::Gzip(Output& out) : out_(out) {
  constexpr int with_gzip_header = 16, memory_level = 8;
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + with_gzip_header, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

void Gzip::compress(std::string_view bytes, int flush) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_.avail_in = bytes.size();
  std::array<char, 64 << 10> block;
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(block.data());
    stream_.avail_out = block.size();
    ::deflate(&stream_, flush);
    out_.write({block.data(), block.size() - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

}  // namespace jitsight::exports
