#include "hotspot/layout/vm_structs.h"

#include "base/error.h"

namespace jitsight::hotspot {
namespace {

// The rows of one table. Other symbols say where each column is (share/runtime/vmStructs.cpp).
class Table {
 public:
  Table(const Memory& memory, const FindSymbol& find_symbol, const std::string& table,
        std::string prefix)
      : memory_(memory),
        find_symbol_(find_symbol),
        prefix_(std::move(prefix)),
        stride_(value_of(prefix_ + "ArrayStride")),
        row_{value_of(table)} {}

  std::int64_t column(const std::string& name) const { return value_of(prefix_ + name + "Offset"); }

  std::uint64_t word(std::int64_t column) const {
    return memory_.read<std::uint64_t>(row_ + column).value_or(0);
  }
  std::string text(std::int64_t column) const {
    return word(column) ? read_text(memory_, {word(column)}) : "";
  }
  void next() { row_ = row_ + stride_; }

 private:
  std::uint64_t value_of(const std::string& name) const {
    const Address symbol = find_symbol_(name);
    const auto value = symbol ? memory_.read<std::uint64_t>(symbol) : std::nullopt;
    if (!value) throw Error("this JVM is not HotSpot: it does not export " + name);
    return *value;
  }

  const Memory& memory_;
  const FindSymbol& find_symbol_;
  std::string prefix_;
  std::int64_t stride_;
  Address row_;
};

}  // namespace

std::string read_text(const Memory& memory, Address text) {
  ByteStream stream(memory, text);
  std::string result;
  for (char c = stream.byte(); c != 0 && result.size() < 256; c = stream.byte()) result += c;
  return result;
}

VmStructs::VmStructs(const Memory& memory, const FindSymbol& find_symbol)
    : memory_(memory), find_symbol_(find_symbol) {
  Table fields(memory, find_symbol, "gHotSpotVMStructs", "gHotSpotVMStructEntry");
  const auto owner = fields.column("TypeName"), name = fields.column("FieldName"),
             type = fields.column("TypeString"), is_static = fields.column("IsStatic"),
             offset = fields.column("Offset"), address = fields.column("Address");
  for (; fields.word(owner) != 0; fields.next()) {
    const bool fixed = static_cast<std::int32_t>(fields.word(is_static)) != 0;
    fields_.emplace(fields.text(owner) + "::" + fields.text(name),
                    Field{fields.text(type), fields.word(fixed ? address : offset), fixed});
  }

  Table types(memory, find_symbol, "gHotSpotVMTypes", "gHotSpotVMTypeEntry");
  const auto type_name = types.column("TypeName"), superclass = types.column("SuperclassName"),
             size = types.column("Size");
  for (; types.word(type_name) != 0; types.next()) {
    types_.emplace(types.text(type_name),
                   Type{types.text(superclass), static_cast<std::int32_t>(types.word(size))});
  }
}

std::map<std::int32_t, std::string> VmStructs::constants(std::string_view prefix) const {
  std::map<std::int32_t, std::string> found;
  Table table(memory_, find_symbol_, "gHotSpotVMIntConstants", "gHotSpotVMIntConstantEntry");
  const auto name = table.column("Name"), value = table.column("Value");
  for (; table.word(name) != 0; table.next()) {
    if (const std::string text = table.text(name); text.starts_with(prefix))
      found.emplace(static_cast<std::int32_t>(table.word(value)), text.substr(prefix.size()));
  }
  return found;
}

const VmStructs::Field* VmStructs::find(std::string_view field) const {
  const std::size_t colons = field.rfind("::");
  const std::string member(field.substr(colons));
  for (std::string owner(field.substr(0, colons)); !owner.empty();) {
    if (const auto found = fields_.find(owner + member); found != fields_.end()) {
      return &found->second;
    }
    const auto type = types_.find(owner);
    owner = type == types_.end() ? "" : type->second.superclass;
  }
  return nullptr;
}

std::optional<std::int32_t> VmStructs::offset_of(std::string_view field) const {
  const Field* found = find(field);
  if (!found || found->is_static) return std::nullopt;
  return static_cast<std::int32_t>(found->location);
}

std::int32_t VmStructs::require_offset(std::string_view field) const {
  return exported(offset_of(field), field);
}

std::optional<Address> VmStructs::address_of(std::string_view static_field) const {
  const Field* found = find(static_field);
  if (!found || !found->is_static) return std::nullopt;
  return Address{found->location};
}

std::optional<std::int32_t> VmStructs::size_of(std::string_view type) const {
  const auto found = types_.find(std::string(type));
  if (found == types_.end()) return std::nullopt;
  return found->second.size;
}

std::optional<std::int32_t> VmStructs::width_of(std::string_view field) const {
  const Field* found = find(field);
  if (!found) return std::nullopt;
  if (found->type.ends_with('*') || found->type == "address") return 8;
  if (found->type.ends_with("int16_t")) return 2;  // Used, but not listed as a type.
  return size_of(found->type);
}

std::optional<Flag> VmStructs::flag(std::string_view name) const {
  const std::string type = size_of("JVMFlag") ? "JVMFlag" : "Flag";
  const auto table = address_of(type + "::flags"), count = address_of(type + "::numFlags");
  const auto size = size_of(type), name_at = offset_of(type + "::_name"),
             value_at = offset_of(type + "::_addr"), bits_at = offset_of(type + "::_flags");
  if (!table || !count || !size || !name_at || !value_at || !bits_at) return std::nullopt;

  Reader reader(memory_);
  Address entry = reader.address_at(*table);
  for (auto left = reader.read<std::uint64_t>(*count); left > 0 && reader.ok(); --left) {
    const Address text = reader.address_at(entry + *name_at);
    if (text && reader.read<char>(text) == name.front() && read_text(memory_, text) == name) {
      constexpr std::uint32_t origin_mask = 15;
      return Flag{reader.address_at(entry + *value_at),
                  (reader.read<std::uint32_t>(entry + *bits_at) & origin_mask) != 0};
    }
    entry = entry + *size;
  }
  return std::nullopt;
}

bool VmStructs::flag_is_on(std::string_view name) const {
  const auto found = flag(name);
  return found && memory_.read<std::uint8_t>(found->value).value_or(0) != 0;
}

}  // namespace jitsight::hotspot
