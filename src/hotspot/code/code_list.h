// Lists what is in the code cache while the JVM goes on changing it, without any of its locks.
#pragma once

#include <vector>

#include "hotspot/code/code_cache.h"

namespace jitsight::hotspot {

class CodeList {
 public:
  // Throws if the JVM does not export what this needs.
  CodeList(const Vm& vm, const VmStructs& structs);

  // Where a blob's header would be in each block of the cache, used or free. In rising order.
  void list_headers(const Memory& memory, std::vector<Address>& headers) const;

  // Its `code` is the instructions alone. A blob that is being built may give anything.
  std::optional<Blob> blob_at(const Memory& memory, Address header) const;

  Address method_of(const Memory& memory, const Blob& blob) const;

  // The classes and methods that compiled code refers to.
  std::vector<Address> metadata_of(const Memory& memory, const Blob& blob) const;

  // The methods in its table of metadata. Those that it inlined are among them if the JVM is ready
  // to redefine classes, and always from JDK 23.
  std::vector<Address> mentioned_methods(const Memory& memory, const Blob& blob) const;

  // Whether calls of its method lead here, which proves that it is complete.
  bool is_entry_of_method(const Memory& memory, const Blob& blob) const;

  // Starts to fetch what `blob_identity` reads. That is most of the time that a listing takes.
  void prefetch(Address header) const {
    __builtin_prefetch(reinterpret_cast<void*>((header - vm_.layout.heap_block.size).value));
    __builtin_prefetch(reinterpret_cast<void*>((header + vm_.layout.nmethod.compile_id).value));
  }

 private:
  const Vm& vm_;
  std::vector<CodeHeap> heaps_;
  Offset data_offset_, method_code_;
  Part metadata_end_;
};

}  // namespace jitsight::hotspot
