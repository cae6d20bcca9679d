#include "program/bytecodes.h"

#include <optional>

#include "base/bytecodes.h"

namespace jitsight::program {
namespace {

std::optional<Touch> touch_of(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    case iaload ... saload:
    case getstatic:
    case getfield: return Touch::load;
    case iastore ... sastore:
    case putstatic:
    case putfield: return Touch::store;
    case invokevirtual ... anewarray:
    case multianewarray:
    case unknown: return Touch::call;
    default: return std::nullopt;
  }
}

}  // namespace

std::vector<Touching> heap_bytecodes(std::string_view code) {
  std::vector<Touching> found;
  for (const auto [bci, opcode] : split_bytecodes(code)) {
    if (const auto touch = touch_of(opcode)) found.push_back({bci, *touch});
  }
  return found;
}

}  // namespace jitsight::program
