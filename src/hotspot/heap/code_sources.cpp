#include "hotspot/heap/code_sources.h"

#include "hotspot/layout/fields.h"
#include "hotspot/layout/vm_structs.h"

namespace jitsight::hotspot {

CodeSources::CodeSources(const ThreadObjects& heap, const VmStructs& structs)
    : heap_(heap), mirror_(structs.require_offset("Klass::_java_mirror")) {}

// Up to JDK 24 the field is injected, and no table lists it. It is the one of that class.
Address CodeSources::domain_of(const Memory& memory, Address klass) {
  const Objects& objects = heap_.objects;
  Reader reader(memory);
  const Address root =
      objects.vm.version == 8 ? klass + mirror_ : reader.address_at(klass + mirror_);
  const auto mirror = objects.at(memory, root ? heap_.references.in_root(reader, root) : Address{});
  if (!mirror || !mirror->is_mirror) return {};

  const Offset step = objects.narrow_references ? 4 : 8;
  const Offset end = reader.read<std::int32_t>(mirror->klass + objects.heap.layout_helper) & ~7;
  for (Offset at = objects.heap.header_bytes / step * step; domain_ == 0 && at < end; at += step) {
    const auto value = objects.at(memory, heap_.references.in_field(reader, mirror->start + at));
    if (value && symbol_is(memory, objects.vm,
                           reader.address_at(value->klass + objects.vm.layout.klass_name),
                           "java/security/ProtectionDomain"))
      domain_ = at;
  }
  return domain_ == 0 ? Address{} : heap_.references.in_field(reader, mirror->start + domain_);
}

Address CodeSources::field_of(const Memory& memory, Address object, std::string_view name) const {
  constexpr int most_superclasses = 8;
  const Objects& objects = heap_.objects;
  const auto found = objects.at(memory, object);
  Reader reader(memory);
  Address klass = found ? found->klass : Address{};
  for (int i = 0; i < most_superclasses && klass; ++i) {
    const Address pool =
        reader.address_at(klass + objects.vm.layout.klass_pool) + objects.vm.layout.pool.slots;
    Fields fields(memory, objects, klass);
    for (auto field = fields.next(); field && !field->is_injected; field = fields.next()) {
      if (symbol_is(memory, objects.vm, reader.address_at(pool.plus_words(field->name)), name))
        return heap_.references.in_field(reader, object + field->offset);
    }
    klass = reader.address_at(klass + objects.heap.superclass);
  }
  return {};
}

std::string CodeSources::text_of(const Memory& memory, Address string) const {
  std::array<std::uint8_t, 1024> bytes;
  return {bytes.begin(), bytes.begin() + heap_.copy_string(memory, string, bytes).value_or(0)};
}

// The rest of a URL may hold a password.
std::optional<std::string> CodeSources::location_of(const Memory& memory, Address klass) {
  const auto epoch = heap_.epoch(memory);
  if (!epoch) return std::nullopt;
  const Address url =
      field_of(memory, field_of(memory, domain_of(memory, klass), "codesource"), "location");
  const std::string protocol = text_of(memory, field_of(memory, url, "protocol"));
  std::string path = text_of(memory, field_of(memory, url, "path"));
  if (heap_.epoch(memory) != epoch) return std::nullopt;

  // A jar's URL has another as its path.
  const std::size_t host = path.find("://");
  if (host != std::string::npos) path.erase(host + 1, path.find('/', host + 3) - host - 1);
  return protocol.empty() || path.empty() ? "" : protocol + ":" + path;
}

}  // namespace jitsight::hotspot
