#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace jitsight::program {

// What a bytecode may do to the program's fields, statics and array elements.
enum class Touch : std::uint8_t {
  load,
  store,
  call,  // Anything: a compiler may have inlined it. Allocation counts too.
};

struct Touching {
  std::uint16_t bci;
  Touch touch;
};

// Takes a class file's bytecodes, or HotSpot's rewritten ones. What cannot be read, such as a
// debugger's breakpoint, ends the list as a call.
std::vector<Touching> heap_bytecodes(std::string_view code);

}  // namespace jitsight::program
