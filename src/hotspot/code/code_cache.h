// From an address in generated code to the blob that holds it.
#pragma once

#include <optional>

#include "hotspot/layout/vm.h"

namespace jitsight::hotspot {

enum class BlobKind : std::uint8_t {
  compiled,
  native_wrapper,  // Also the method handle intrinsics, which have no frame.
  stub_routines,   // Many stubs in one blob, with no frame size.
  adapters,        // Between the interpreter's calling convention and the compilers'.
  other_stub,
};

struct Blob {
  bool is_method() const { return kind == BlobKind::compiled || kind == BlobKind::native_wrapper; }

  Address header;
  AddressRange code;       // The end may take in data that follows the code.
  Address frame_complete;  // Where the prologue ends, or 0 if the JVM does not say.
  Address name;
  std::int32_t frame_words = 0;  // With the return address. At most 0 if there is no fixed size.
  BlobKind kind = BlobKind::other_stub;
};

std::optional<Blob> find_blob(const Memory& memory, const Vm& vm, Address pc) noexcept;

// Tells a blob from whatever takes its place later. Empty once the blob has been freed.
std::optional<std::uint32_t> blob_identity(const Memory& memory, const Vm& vm, Address header,
                                           bool is_method) noexcept;

// Whether a return address has been replaced, so that its frame is deoptimised on return.
bool is_deopt_handler(const Memory& memory, const Vm& vm, const Blob& blob, Address pc) noexcept;

// A virtual call jumps to the method that it called last, which first checks the receiver's class.
// Until that has passed, it is not known which method is being called.
bool is_inline_cache_check(const Memory& memory, const Vm& vm, const Blob& blob,
                           Address pc) noexcept;

// The return address that the deopt handler replaced, in the frame at `sp`.
std::optional<Address> original_pc(const Memory& memory, const Vm& vm, Address header,
                                   Address sp) noexcept;

}  // namespace jitsight::hotspot
