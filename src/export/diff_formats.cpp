#include "export/diff_formats.h"

#include "base/error.h"
#include "base/text.h"

namespace jitsight::exports {

WriteDiff diff_writer(std::string_view format) {
  if (format == "text") return write_diff_text;
  if (format == "json") return write_diff_json;
  if (format == "html") return write_diff_html;
  throw Error("the format " + in_quotes(format) +
              " cannot hold a comparison. Choose text, json or html.");
}

}  // namespace jitsight::exports
