#pragma once

#include "perfbridge/code.h"

namespace jitsight::tests {

// App.run inlines Cart.sum, which inlines Item.cost. No record describes 0x1030 to 0x1040, or the
// bytes from 0x1050 on.
inline perfbridge::Code example_code() {
  return {.range = {{0x1000}, {0x1060}},
          .methods = {{"demo/App", "run", "(I)V", "App.java", 12},
                      {"demo/Cart", "sum", "()J", "Cart.java", 20},
                      {"demo/Item", "cost", "()J", "Item.java", 30}},
          .stretches =
              {{{0x1010}, 0, 1}, {{0x1020}, 1, 3}, {{0x1030}, 2, 2}, {{0x1040}}, {{0x1050}, 0, 1}},
          .frames = {{0, 13}, {2, 31}, {1, 21}, {0, 14}},
          .bytes = std::string(0x60, '\x90')};
}

}  // namespace jitsight::tests
