// The tables in which HotSpot describes its own types, for debuggers.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/error.h"
#include "base/memory.h"

namespace jitsight::hotspot {

// The address of one of libjvm's exported symbols, or 0.
using FindSymbol = std::function<Address(const std::string& name)>;

struct Flag {
  Address value;
  bool set_by_user;
};

// Throws, and names what the JVM lacks.
template <typename T>
T exported(std::optional<T> value, std::string_view name) {
  if (!value) throw Error("it does not export " + std::string(name));
  return *value;
}

// Fields are named "Type::_field".
class VmStructs {
 public:
  // Throws if the JVM has no such tables.
  VmStructs(const Memory& memory, const FindSymbol& find_symbol);

  // Also looks in the type's superclasses.
  std::optional<std::int32_t> offset_of(std::string_view field) const;
  std::int32_t require_offset(std::string_view field) const;  // Throws, and names the field.
  std::optional<Address> address_of(std::string_view static_field) const;
  std::optional<std::int32_t> size_of(std::string_view type) const;

  // In bytes.
  std::optional<std::int32_t> width_of(std::string_view field) const;

  // The int constants whose names start with `prefix`, by value: the rest of the first such name.
  std::map<std::int32_t, std::string> constants(std::string_view prefix) const;

  // One of the -XX options.
  std::optional<Flag> flag(std::string_view name) const;
  bool flag_is_on(std::string_view name) const;

 private:
  struct Field {
    std::string type;
    std::uint64_t location;
    bool is_static;
  };
  struct Type {
    std::string superclass;
    std::int32_t size;
  };

  const Field* find(std::string_view field) const;

  const Memory& memory_;
  FindSymbol find_symbol_;
  std::unordered_map<std::string, Field> fields_;
  std::unordered_map<std::string, Type> types_;
};

// A C string, cut off at 256 bytes or where it stops being readable.
std::string read_text(const Memory& memory, Address text);

}  // namespace jitsight::hotspot
