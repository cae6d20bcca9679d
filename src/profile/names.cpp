#include "profile/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace jitsight::profile {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";
constexpr char32_t invalid = 0xffffffff;

// Removes one sequence from `bytes`. Surrogates and modified UTF-8's two-byte zero are let through.
char32_t take_sequence(std::string_view& bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc0 || lead > 0xf4) return invalid;
  const int tail = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  char32_t code = lead & (0x3f >> tail);
  for (int i = 0; i < tail; ++i, bytes.remove_prefix(1)) {
    if (bytes.empty() || (bytes.front() & 0xc0) != 0x80) return invalid;
    code = code << 6 | (bytes.front() & 0x3f);
  }
  const char32_t least = tail == 1 ? 0x80 : tail == 2 ? 0x800 : 0x10000;
  return code < least || code > 0x10ffff ? invalid : code;
}

char32_t take_character(std::string_view& bytes) {
  const char32_t first = take_sequence(bytes);
  if (first < 0xd800 || first > 0xdfff) return first;
  std::string_view rest = bytes;
  const char32_t second = rest.empty() ? invalid : take_sequence(rest);
  if (first > 0xdbff || second < 0xdc00 || second > 0xdfff) return invalid;
  bytes = rest;
  return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

// Besides controls: line separators, and the marks that reorder the text after them.
bool is_shown(char32_t code) {
  return code != invalid && code >= 0x20 && (code < 0x7f || code > 0x9f) &&
         (code < 0x2028 || code > 0x202e) && (code < 0x2066 || code > 0x2069);
}

void append_utf8(std::string& text, char32_t code) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += char(tail == 0 ? code : (0xff80 >> tail) | code >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += char(0x80 | (code >> (6 * i) & 0x3f));
}

// `name` without a last part that is `start` followed by one or more of `alphabet`.
std::string_view without_suffix(std::string_view name, std::string_view start,
                                std::string_view alphabet) {
  const std::size_t at = name.rfind(start);
  const bool found = at != npos && at > 0 && at + start.size() < name.size() &&
                     name.find_first_not_of(alphabet, at + start.size()) == npos;
  return found ? name.substr(0, at) : name;
}

std::string_view primitive_name(char letter) {
  switch (letter) {
    case 'B': return "byte";
    case 'C': return "char";
    case 'D': return "double";
    case 'F': return "float";
    case 'I': return "int";
    case 'J': return "long";
    case 'S': return "short";
    case 'Z': return "boolean";
    default: return "?";
  }
}

// "(I[Ljava/lang/String;)V" becomes "(int, java.lang.String[])".
std::string java_parameters(std::string_view descriptor) {
  if (!descriptor.starts_with('(')) return "";
  std::string list;
  std::size_t dimensions = 0;
  for (std::size_t i = 1; i < descriptor.size() && descriptor[i] != ')'; ++i) {
    if (descriptor[i] == '[') {
      ++dimensions;
      continue;
    }
    if (!list.empty()) list += ", ";
    if (descriptor[i] == 'L') {
      const std::size_t end = std::min(descriptor.size(), descriptor.find(';', i));
      list += java_class_name(descriptor.substr(i + 1, end - i - 1));
      i = end;
    } else {
      list += primitive_name(descriptor[i]);
    }
    for (; dimensions > 0; --dimensions) list += "[]";
  }
  return "(" + list + ")";
}

// Each "S_", "S1_" or "T_" repeats an earlier part, so a short symbol can stand for gigabytes.
bool expands_safely(std::string_view symbol) {
  constexpr std::size_t max_references = 20, max_symbol_bytes = 1024;
  if (symbol.size() > max_symbol_bytes) return false;
  std::size_t references = 0;
  bool in_reference = false;
  for (const char c : symbol) {
    references += in_reference && c == '_';
    const bool in_number = (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z');
    in_reference = c == 'S' || c == 'T' || (in_reference && in_number);
  }
  return references <= max_references;
}

// A version, as in "memcpy@@GLIBC_2.14", or the compiler's name for a part or a copy of a function.
std::string_view without_symbol_suffix(std::string_view symbol) {
  for (const std::string_view start : {"@", ".cold", ".constprop.", ".isra.", ".part."}) {
    symbol = symbol.substr(0, symbol.find(start, 1));
  }
  return symbol;
}

std::string demangled(const std::string& symbol) {
  // Without the prefix, a C function named "f" would be read as the type "float".
  if (!symbol.starts_with("_Z") || !expands_safely(symbol)) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

// "void Foo<int>::run<long>(long) const" becomes "Foo<int>::run<long>".
std::string_view bare_function_name(std::string_view text) {
  const std::size_t close = text.rfind(')');
  if (close == npos) return text;
  std::size_t open = close;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += (text[open] == ')') - (text[open] == '(');
  }
  if (open == 0) return text;
  text = text.substr(0, open);

  // Only a template has its return type in its symbol.
  if (!text.ends_with('>')) return text;
  const std::size_t end = std::min(text.size(), text.find("operator"));
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < end; ++i) {
    depth += contains("<({", text.substr(i, 1)) - contains(">)}", text.substr(i, 1));
    if (depth == 0 && text[i] == ' ' && !text.substr(i).starts_with(" const::")) start = i + 1;
  }
  return text.substr(start);
}

}  // namespace

std::string clean_text(std::string_view bytes) {
  std::string text;
  text.reserve(std::min(bytes.size(), max_name_bytes));
  while (!bytes.empty() && text.size() < max_name_bytes) {
    const char32_t code = take_character(bytes);
    append_utf8(text, is_shown(code) ? code : U'?');
  }
  return bytes.empty() ? text : text + "...";
}

std::string clean_frame(std::string_view bytes) {
  std::string text = clean_text(bytes);
  std::ranges::replace(text, ';', ':');
  return text;
}

std::string java_class_name(std::string_view internal_name) {
  // A hidden class ends in its address: after '+' in the JVM, and after '/' or '.' in its APIs. No
  // Java class is named by digits alone, which is how JDK 8 ends the name of an anonymous one.
  std::string_view stable = internal_name;
  for (const std::string_view start : {"+0x", "/0x", ".0x"}) {
    stable = without_suffix(stable, start, "0123456789abcdef");
  }
  stable = without_suffix(stable, "/", digits);
  const std::string_view uncounted = without_suffix(stable, "$", digits);
  std::string name(uncounted.ends_with("$$Lambda") ? uncounted : stable);
  std::ranges::replace(name, '/', '.');
  return name;
}

std::string java_type_name(std::string_view descriptor) {
  const std::size_t dimensions = descriptor.find_first_not_of('[');
  if (dimensions == npos) return "?";
  const bool is_class = descriptor[dimensions] == 'L';
  const std::size_t end = is_class ? descriptor.find(';', dimensions) : dimensions;
  std::string name = is_class ? java_class_name(descriptor.substr(0, end).substr(dimensions + 1))
                              : std::string(primitive_name(descriptor[dimensions]));
  for (std::size_t i = 0; i < dimensions; ++i) name += "[]";
  return end == npos ? name : name += descriptor.substr(end + 1);
}

Method java_method(const recording::Method& method) {
  const std::string name = java_class_name(method.holder) + "." + method.name;
  return {clean_frame(name), clean_frame(name + java_parameters(method.descriptor)),
          clean_text(method.source_file), clean_text(method.descriptor)};
}

Method native_function(const std::string& symbol, std::string_view library) {
  const std::string function(without_symbol_suffix(symbol));
  const std::string signature = demangled(function);
  return {clean_frame(signature == function ? function : bare_function_name(signature)),
          clean_frame(signature), clean_text(library)};
}

}  // namespace jitsight::profile
