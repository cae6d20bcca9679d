// One step from a frame of native code to its caller.
#pragma once

#include <optional>

#include "native/eh_frame.h"

namespace jitsight::native {

// For a rule of the kinds `offset` and `realigned`.
std::optional<arch::Frame> step_by_rule(const Memory& memory, Rule rule,
                                        const arch::Registers& at) noexcept;

// For code that has no rule, such as hand-written assembly. `code` is that of its image.
std::optional<arch::Frame> step_by_code(const Memory& memory, AddressRange code,
                                        const arch::Registers& at) noexcept;

// The fp of a frame that is making a call, where no callee has saved it. It follows from what the
// function does to the stack between its start and its first call.
std::optional<Address> find_frame_pointer(const Memory& memory, AddressRange code, Address function,
                                          Address sp) noexcept;

// The registers that the kernel saved when it entered a signal handler.
std::optional<arch::Registers> step_over_signal(const Memory& memory, Address sp) noexcept;

}  // namespace jitsight::native
