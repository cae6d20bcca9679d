// The JVM's options that decide what its compilers compile and inline.
#pragma once

#include <cstring>

#include "hotspot/layout/vm_structs.h"
#include "recording/records.h"

namespace jitsight::agent {

inline std::vector<recording::Count> compiler_flags(const hotspot::VmStructs& structs) {
  std::vector<recording::Count> flags;
  // Releases differ in the width of these, and their values fit the narrowest.
  for (const char* name :
       {"FreqInlineSize", "InlineSmallCode", "MaxInlineLevel", "TieredStopAtLevel"}) {
    if (const auto flag = structs.flag(name))
      flags.push_back({name, *reinterpret_cast<const std::uint32_t*>(flag->value.value)});
  }
  for (const char* name : {"DontCompileHugeMethods", "TieredCompilation", "UseCompiler"}) {
    if (const auto flag = structs.flag(name))
      flags.push_back({name, *reinterpret_cast<const bool*>(flag->value.value)});
  }
  return flags;
}

inline std::string compile_commands(const hotspot::VmStructs& structs) {
  constexpr std::size_t longest = 16 << 10;
  const auto flag = structs.flag("CompileCommand");
  const char* text = flag ? *reinterpret_cast<const char* const*>(flag->value.value) : nullptr;
  return text ? std::string(text, ::strnlen(text, longest)) : "";
}

}  // namespace jitsight::agent
