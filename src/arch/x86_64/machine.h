#pragma once

#include <elf.h>

#include <cstdint>

namespace jitsight::arch {

constexpr std::uint16_t elf_machine = EM_X86_64;

}  // namespace jitsight::arch
