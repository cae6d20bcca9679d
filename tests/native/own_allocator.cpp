// A library that defines malloc for itself, as one with a static jemalloc does.
#include <cstddef>

extern "C" [[gnu::visibility("default")]] void* malloc(std::size_t /*bytes*/) noexcept {
  return nullptr;
}
