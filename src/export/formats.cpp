#include "export/formats.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::exports {
namespace {

constexpr auto formats = std::to_array<Format>({
    {"text", ".txt .text", write_text, true, true},
    {"json", ".json", write_json, true, true},
    {"collapsed", ".collapsed .folded", write_collapsed, false, false},
    {"html", ".html .htm", write_html, true, true},
});

std::string choices() {
  std::string list;
  for (const Format& format : formats) {
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", format.name,
                        split(format.extensions, ' ').front());
  }
  return list;
}

}  // namespace

const Format& format_named(std::string_view name) {
  for (const Format& format : formats) {
    if (format.name == lower_case(trim(name))) return format;
  }
  throw Error("unknown format " + in_quotes(name) + ". The formats are " + choices() + ".");
}

const Format& format_of_file(std::string_view path) {
  const std::string name = lower_case(trim(base_name(path)));
  if (!contains(name, ".")) return formats.front();
  for (const Format& format : formats) {
    for (const std::string_view extension : split(format.extensions, ' ')) {
      if (name.ends_with(extension)) return format;
    }
  }
  throw Error("the extension of " + in_quotes(path) + " names no format. Change it, or add -f. " +
              "The formats are " + choices() + ".");
}

}  // namespace jitsight::exports
