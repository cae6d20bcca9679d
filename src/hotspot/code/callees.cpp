#include "hotspot/code/callees.h"

#include <set>

#include "hotspot/layout/vm_structs.h"

namespace jitsight::hotspot {
namespace {

// HotSpot stops inlining at 8,000 bytes (DesiredMethodLimit). Calls that it left alone count here
// too.
constexpr std::size_t most_callees = 160, most_bytes = 12'000, most_receivers = 32;
constexpr int most_superclasses = 32;

}  // namespace

Callees::Callees(const Vm& vm, const VmStructs& structs, const Pool& pool)
    : vm_(vm),
      pool_(pool),
      methods_(structs.require_offset("InstanceKlass::_methods")),
      superclass_(structs.require_offset("Klass::_super")) {}

// Only an InstanceKlass has a constant pool that names it as its holder.
bool Callees::is_class(const Memory& memory, Address metadata) const {
  const auto pool = metadata ? memory.address_at(metadata + vm_.layout.klass_pool) : std::nullopt;
  return pool && pool->value >= 4096 && pool->value % 8 == 0 &&
         memory.address_at(*pool + vm_.layout.pool.holder) == metadata;
}

bool Callees::extends(const Memory& memory, Address klass, Address ancestor) const {
  for (int i = 0; i < most_superclasses && klass && klass != ancestor; ++i)
    klass = memory.address_at(klass + superclass_).value_or(Address{});
  return klass == ancestor;
}

// A class's methods are in the order of their names' addresses (Method::sort_methods,
// share/oops/method.cpp).
Address Callees::declared_in(const Memory& memory, Address klass, const PoolEntry& wanted) const {
  Reader reader(memory);
  const Address methods = reader.address_at(klass + methods_);
  const auto at = [&](int index) { return reader.address_at(methods.plus_words(1 + index)); };
  const int count = reader.read<std::uint16_t>(methods);
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = (low + high) / 2;
    const auto view = MethodView::read(memory, vm_, at(middle));
    if (!view) return {};
    view->name < wanted.name ? void(low = middle + 1) : void(high = middle);
  }
  for (; low < count; ++low) {
    const auto view = MethodView::read(memory, vm_, at(low));
    if (!view || view->name != wanted.name) break;
    if (view->descriptor == wanted.descriptor) return at(low);
  }
  return {};
}

Address Callees::look_up(const Memory& memory, Address klass, const PoolEntry& wanted) const {
  for (int i = 0; i < most_superclasses && is_class(memory, klass); ++i) {
    if (const Address method = declared_in(memory, klass, wanted)) return method;
    klass = memory.address_at(klass + superclass_).value_or(Address{});
  }
  return {};
}

std::vector<Address> Callees::find(const Memory& memory, std::span<const Address> known,
                                   std::span<const Address> metadata,
                                   std::size_t largest_callee) const {
  std::vector<Address> receivers, methods(known.begin(), known.end());
  for (const Address entry : metadata) {
    if (receivers.size() < most_receivers && is_class(memory, entry)) receivers.push_back(entry);
  }
  std::set<Address> seen(known.begin(), known.end());
  std::size_t bytes = 0;
  const auto has_room = [&] {
    return methods.size() < known.size() + most_callees && bytes < most_bytes;
  };
  const auto add = [&](Address method) {
    if (!method || !has_room() || !seen.insert(method).second) return;
    const auto view = MethodView::read(memory, vm_, method);
    const std::size_t size = view ? view->bytecodes.end - view->bytecodes.begin : 0;
    if (size == 0 || size > largest_callee) return;
    bytes += size;
    methods.push_back(method);
  };

  std::string code;
  for (std::size_t next = 0; next < methods.size() && has_room(); ++next) {
    const auto caller = MethodView::read(memory, vm_, methods[next]);
    if (!caller) continue;
    code.resize(caller->bytecodes.end - caller->bytecodes.begin);
    code.resize(memory.copy(caller->bytecodes.begin,
                            {reinterpret_cast<std::uint8_t*>(code.data()), code.size()}));
    for (const Bytecode invoke : split_bytecodes(code)) {
      const Address named =
          invoke.names_method() ? pool_.invoked_class(memory, *caller, invoke) : Address{};
      const auto wanted = named ? pool_.entry(memory, *caller, invoke) : std::nullopt;
      if (!wanted) continue;
      add(look_up(memory, named, *wanted));
      for (const Address receiver : receivers) {
        if (invoke.opcode == Opcode::invokeinterface ||
            (invoke.opcode == Opcode::invokevirtual && extends(memory, receiver, named))) {
          add(look_up(memory, receiver, *wanted));
        }
      }
    }
  }
  return {methods.begin() + std::ptrdiff_t(known.size()), methods.end()};
}

}  // namespace jitsight::hotspot
