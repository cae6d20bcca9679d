// The classes that the JVM loads for itself, with their methods and fields.
#pragma once

#include "hotspot/code/method.h"
#include "hotspot/layout/fields.h"
#include "hotspot/layout/statics.h"

namespace jitsight::hotspot {

// Throws for what it cannot find.
class BootClasses {
 public:
  BootClasses(const Memory& memory, const VmStructs& structs, const Vm& vm)
      : statics(memory, structs), memory_(memory), vm_(vm) {}

  // They are in an array that starts with Object.
  Address named(std::string_view name) {
    constexpr int most_classes = 200;
    const Address first = statics.where(
        vm_.version >= 17
            ? "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]"
            : "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]");
    for (int i = 0; i < most_classes; ++i) {
      const Address klass = word(first.plus_words(i));
      if (klass && is(word(klass + vm_.layout.klass_name), name)) return klass;
    }
    throw Error("it has no class " + std::string(name));
  }

  Address method(Address klass, std::string_view name) {
    const Address methods = word(statics.field(klass, "InstanceKlass::_methods"));
    for (int i = statics.reader.read<std::uint16_t>(methods); i > 0; --i) {
      const Address method = word(methods.plus_words(i));
      const auto view = MethodView::read(memory_, vm_, method);
      if (view && is(view->name, name)) return method;
    }
    throw Error("it has no method " + std::string(name));
  }

  // 0 if there is none.
  Offset optional_field(const Objects& objects, Address klass, std::string_view name) {
    const Address pool = word(klass + vm_.layout.klass_pool) + vm_.layout.pool.slots;
    Fields fields(memory_, objects, klass);
    for (auto field = fields.next(); field; field = fields.next()) {
      const Address names = field->is_injected ? statics.where("Symbol::_vm_symbols[0]") : pool;
      if (is(word(names.plus_words(field->name)), name)) return field->offset;
    }
    return 0;
  }

  Offset field(const Objects& objects, Address klass, std::string_view name) {
    if (const Offset offset = optional_field(objects, klass, name)) return offset;
    throw Error("it has no field " + std::string(name));
  }

  Statics statics;

 private:
  Address word(Address address) const { return memory_.address_at(address).value_or(Address{}); }
  bool is(Address symbol, std::string_view name) const {
    return symbol_is(memory_, vm_, symbol, name);
  }

  const Memory& memory_;
  const Vm& vm_;
};

}  // namespace jitsight::hotspot
