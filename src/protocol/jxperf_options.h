// JXPerf's option strings, such as "DeadStore::MEM_UOPS_RETIRED:ALL_STORES:precise=2@100000".
#pragma once

#include <string>
#include <string_view>

namespace jitsight {

// Whether the string's first item is one of JXPerf's modes.
bool names_jxperf_mode(std::string_view options);

// The same, or an item that has the shape of one and a mode that is misspelled.
bool is_jxperf_options(std::string_view options);

// The same request in jitsight's options, which may also stand among the items. An attach ends its
// last item in 's' to start, which is dropped, or in 'p', which gives "stop". Throws an Error that
// names the part that is wrong.
std::string translate_jxperf_options(std::string_view options);

}  // namespace jitsight
