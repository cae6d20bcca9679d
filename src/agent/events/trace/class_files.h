// The classes of java/trace and of ASM, which the build puts into the agent.
#pragma once

#include <string_view>
#include <vector>

namespace jitsight::agent {

struct ClassFile {
  const char* name;
  std::string_view bytes;
};

// Empty if the build had no ASM.
std::vector<ClassFile> embedded_class_files();

}  // namespace jitsight::agent
