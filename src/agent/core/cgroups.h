// Linux: Documentation/admin-guide/cgroup-v2.rst.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitsight::agent {

// Where a limit of that controller may be: on any group above this process's, of which a container
// may see only the lower ones. Some of the folders may not exist.
std::vector<std::string> cgroup_folders(std::string_view controller);

}  // namespace jitsight::agent
