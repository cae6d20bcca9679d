// HotSpot: share/oops/constantPool.hpp, cpCache.hpp and resolvedFieldEntry.hpp.
#include "hotspot/code/pool.h"

#include "base/error.h"
#include "hotspot/layout/vm_structs.h"

namespace jitsight::hotspot {

Pool::Pool(const Vm& vm, const VmStructs& structs)
    : vm_(vm),
      cache_(structs.require_offset("ConstantPool::_cache")),
      resolved_classes_(structs.offset_of("ConstantPool::_resolved_klasses")) {
  const auto size_of = [&](const std::string& type) {
    return exported(structs.size_of(type), type);
  };
  const auto table = [&](const std::string& array, const std::string& type) {
    return Table{structs.require_offset("ConstantPoolCache::" + array),
                 structs.require_offset("Array<" + type + ">::_data[0]"), size_of(type),
                 structs.require_offset(type + "::_cpool_index")};
  };
  if (structs.size_of("ResolvedFieldEntry")) {
    fields_ = table("_resolved_field_entries", "ResolvedFieldEntry");
    methods_ = table("_resolved_method_entries", "ResolvedMethodEntry");
    // These two are not exported.
    field_offset_ = fields_.pool_index - 6;
    field_flags_ = fields_.pool_index + 3;
    volatile_mask_ = 1;
  } else {
    fields_ =
        methods_ = {std::nullopt, size_of("ConstantPoolCache"), size_of("ConstantPoolCacheEntry"),
                    structs.require_offset("ConstantPoolCacheEntry::_indices")};
    field_offset_ = structs.require_offset("ConstantPoolCacheEntry::_f2");
    field_flags_ = structs.require_offset("ConstantPoolCacheEntry::_flags");
    volatile_mask_ = 1 << 21;
  }
}

Address Pool::slot(const MethodView& method, std::int64_t index) const {
  return (method.pool + vm_.layout.pool.slots).plus_words(index);
}

Address Pool::class_name(Reader& reader, const MethodView& method, std::int64_t index) const {
  if (resolved_classes_) {
    return reader.address_at(slot(method, reader.read<std::uint16_t>(slot(method, index) + 2)));
  }
  // The lowest bit marks the name of a class that has not been resolved.
  const Address pointer = reader.address_at(slot(method, index));
  return pointer.value & 1 ? pointer - 1 : reader.address_at(pointer + vm_.layout.klass_name);
}

Address Pool::invoked_class(const Memory& memory, const MethodView& method, Bytecode invoke) const {
  Reader reader(memory);
  const auto operand = reader.read<std::uint16_t>(method.bytecodes.begin + invoke.bci + 1);
  const Address cached = methods_.entry(reader, reader.address_at(method.pool + cache_), operand);
  // Up to JDK 21, resolving an entry puts its bytecode beside its index.
  if (!methods_.array && reader.read<std::uint16_t>(cached + methods_.pool_index + 2) == 0)
    return {};
  const Address member = slot(method, reader.read<std::uint16_t>(cached + methods_.pool_index));
  const Address class_slot = slot(method, reader.read<std::uint16_t>(member));
  const Address klass = reader.address_at(
      resolved_classes_ ? reader.address_at(method.pool + *resolved_classes_)
                              .plus_words(1 + reader.read<std::uint16_t>(class_slot))
                        : class_slot);
  return reader.ok() && klass.value % 2 == 0 ? klass : Address{};
}

std::optional<PoolEntry> Pool::entry(const Memory& memory, const MethodView& method,
                                     Bytecode bytecode) const {
  if (!bytecode.names_class() && !bytecode.names_field() && !bytecode.names_method()) return {};
  Reader reader(memory);
  const auto operand = reader.read<std::uint16_t>(method.bytecodes.begin + bytecode.bci + 1);
  PoolEntry entry{};
  if (bytecode.names_class()) {
    entry.holder = class_name(reader, method, __builtin_bswap16(operand));
  } else {
    // The operand has become an index into the cache, in the machine's byte order.
    const Table& table = bytecode.names_field() ? fields_ : methods_;
    const Address cached = table.entry(reader, reader.address_at(method.pool + cache_), operand);
    const Address member = slot(method, reader.read<std::uint16_t>(cached + table.pool_index));
    const Address name_and_type = slot(method, reader.read<std::uint16_t>(member + 2));
    entry.holder = class_name(reader, method, reader.read<std::uint16_t>(member));
    entry.name = reader.address_at(slot(method, reader.read<std::uint16_t>(name_and_type)));
    entry.descriptor =
        reader.address_at(slot(method, reader.read<std::uint16_t>(name_and_type + 2)));
    if (bytecode.names_field()) {
      entry.field_offset = reader.read<std::uint32_t>(cached + field_offset_);
      entry.is_volatile = reader.read<std::uint32_t>(cached + field_flags_) & volatile_mask_;
    }
  }
  return reader.ok() ? std::optional(entry) : std::nullopt;
}

}  // namespace jitsight::hotspot
