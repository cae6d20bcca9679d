// The viewer in web/, which cmake/embed_page.cmake turns into these.
#pragma once

#include <string_view>

namespace jitsight::exports {

extern const std::string_view page_before_data, page_after_data;

}  // namespace jitsight::exports
