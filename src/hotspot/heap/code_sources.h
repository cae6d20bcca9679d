// Where a class was loaded from, read from its ProtectionDomain without running any Java code.
#pragma once

#include <string>

#include "hotspot/frames/thread_objects.h"

namespace jitsight::hotspot {

class CodeSources {
 public:
  // Throws if the JVM does not export what this needs.
  CodeSources(const ThreadObjects& heap, const VmStructs& structs);

  // "file:/app/shop.jar", or "" for a class that has none. Empty if a collection got in the way.
  std::optional<std::string> location_of(const Memory& memory, Address klass);

 private:
  Address domain_of(const Memory& memory, Address klass);
  Address field_of(const Memory& memory, Address object, std::string_view name) const;
  std::string text_of(const Memory& memory, Address string) const;

  const ThreadObjects& heap_;
  const Offset mirror_;
  Offset domain_ = 0;  // In a mirror. 0 until one has been found.
};

}  // namespace jitsight::hotspot
